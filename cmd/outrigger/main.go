// Command outrigger serves node groups to a cluster autoscaler.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/outrigger-autoscaler/outrigger/cmd/internal/version"
)

const defaultAddress = "127.0.0.1:8086"

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "outrigger:", err)
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:          "outrigger",
		Short:        "Serve node groups to a Kubernetes cluster autoscaler",
		SilenceUsage: true, SilenceErrors: true,
	}
	root.AddCommand(serveCommand(), sandboxCommand(), checkCommand(), statusCommand(), schemaCommand(), version.Command())
	return root
}

// newLogger writes to the command's standard error, and drops no line however fast they come.
func newLogger(command *cobra.Command, encoder func(zapcore.EncoderConfig) zapcore.Encoder, level zapcore.Level) *zap.Logger {
	format := zap.NewProductionEncoderConfig()
	format.EncodeTime = zapcore.ISO8601TimeEncoder
	return zap.New(zapcore.NewCore(encoder(format), zapcore.Lock(zapcore.AddSync(command.ErrOrStderr())), level))
}
