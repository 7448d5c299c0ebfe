// Package program is how both programs start, stop and log.
package program

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// debugVerbosity is above the 4 that many stock deployments pass.
const debugVerbosity = 5

// Run gives the command a context that a signal ends, and exits if it fails.
func Run(command *cobra.Command) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := command.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, command.Name()+":", err)
		os.Exit(1)
	}
}

// Logger drops no line, however fast they come.
func Logger(to io.Writer, encoder func(zapcore.EncoderConfig) zapcore.Encoder, level zapcore.LevelEnabler) *zap.Logger {
	format := zap.NewProductionEncoderConfig()
	format.EncodeTime = zapcore.ISO8601TimeEncoder
	return zap.New(zapcore.NewCore(encoder(format), zapcore.Lock(zapcore.AddSync(to)), level))
}

// Level is what a -v flag asks for.
func Level(verbosity int) zapcore.Level {
	if verbosity >= debugVerbosity {
		return zapcore.DebugLevel
	}
	return zapcore.InfoLevel
}
