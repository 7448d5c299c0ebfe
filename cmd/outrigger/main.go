// Command outrigger serves node groups to a cluster autoscaler.
package main

import (
	"github.com/spf13/cobra"

	"github.com/outrigger-autoscaler/outrigger/cmd/internal/program"
	"github.com/outrigger-autoscaler/outrigger/cmd/internal/version"
)

const defaultAddress = "127.0.0.1:8086"

func main() { program.Run(rootCommand()) }

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:          "outrigger",
		Short:        "Serve node groups to a Kubernetes cluster autoscaler",
		SilenceUsage: true, SilenceErrors: true,
	}
	root.AddCommand(serveCommand(), sandboxCommand(), checkCommand(), statusCommand(), schemaCommand(), version.Command())
	return root
}
