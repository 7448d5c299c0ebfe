// Command outrigger-core scales one cluster over several providers.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/go-logr/zapr"
	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"k8s.io/klog/v2"

	"github.com/outrigger-autoscaler/outrigger/cmd/internal/program"
	"github.com/outrigger-autoscaler/outrigger/cmd/internal/version"
	"github.com/outrigger-autoscaler/outrigger/core/settings"
)

func main() { program.Run(rootCommand(start)) }

// rootCommand calls start with flags that have been checked.
func rootCommand(start func(context.Context, *flags) error) *cobra.Command {
	command := &cobra.Command{
		Use:          "outrigger-core",
		Short:        "Scale a Kubernetes cluster over one or more providers",
		Example:      "  outrigger-core --cloud-config racks.yaml --cloud-config aws.yaml --expander=priority --max-nodes-total=200",
		Args:         cobra.ArbitraryArgs, // explained below
		SilenceUsage: true, SilenceErrors: true,
	}
	command.AddCommand(version.Command())
	f := addFlags(command.Flags())
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return settings.ExplainFlagError(err) })
	command.RunE = func(command *cobra.Command, arguments []string) error {
		if len(arguments) > 0 {
			return fmt.Errorf("unexpected argument %.40q; a switch is set as --name=false, with no space", arguments[0])
		}
		if err := f.check(); err != nil {
			return err
		}
		return start(command.Context(), f)
	}
	return command
}

func start(ctx context.Context, f *flags) error {
	level := zap.NewAtomicLevelAt(program.Level(f.verbosity))
	log := program.Logger(os.Stderr, zapcore.NewJSONEncoder, level)
	klog.SetLogger(zapr.NewLogger(log.Named("kubernetes")))
	return run(ctx, f, log, level)
}
