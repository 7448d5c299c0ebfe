// Package version says which build this is.
package version

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// Command prints what Go recorded at build time: a tag, or the commit's date and hash.
func Command() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			build, _ := debug.ReadBuildInfo() // every module build has it
			_, err := fmt.Fprintf(command.OutOrStdout(), "%s %s %s %s/%s\n", command.Root().Name(), build.Main.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}
