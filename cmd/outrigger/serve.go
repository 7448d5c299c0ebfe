package main

import (
	"context"
	"fmt"
	"net"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/outrigger-autoscaler/outrigger/cmd/internal/program"
	"github.com/outrigger-autoscaler/outrigger/server"
)

func serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve back ends over the externalgrpc protocol",
		Example: `  outrigger serve --config outrigger.yaml
  outrigger serve --cloud-provider=aws --nodes=0:10:workers`,
		Args: cobra.NoArgs,
	}
	set := command.Flags()
	flags := addConfigFlags(set)
	verbosity := set.IntP("v", "v", 0, "at 5 or more, log reads as well as writes")
	dryRun := set.Bool("dry-run", false, "check and log every write, and then refuse it; offer no node for removal")
	// Manifests for upstream's service pass these, and logs go to standard error anyway.
	set.Bool("logtostderr", true, "has no effect")
	set.String("stderrthreshold", "", "has no effect")

	command.RunE = func(command *cobra.Command, _ []string) error {
		settings, err := flags.load()
		if err != nil {
			return err
		}
		shrinkRuntime(settings)
		return serve(command.Context(), flags, settings, *dryRun, program.Logger(command.ErrOrStderr(), zapcore.NewJSONEncoder, program.Level(*verbosity)))
	}
	return command
}

func serve(ctx context.Context, flags *configFlags, settings *config, dryRun bool, log *zap.Logger) error {
	listener, secured, err := server.Listen(settings.Address, settings.TLS, settings.Insecure)
	if err != nil {
		return err
	}
	defer listener.Close()
	fields := []zap.Field{zap.Stringer("address", listener.Addr()), zap.Bool("tls", secured != nil), zap.Bool("dryRun", dryRun)}
	var metrics net.Listener
	if settings.MetricsAddress != "" {
		if metrics, err = net.Listen("tcp", settings.MetricsAddress); err != nil {
			return fmt.Errorf("--metrics-address: %w", err)
		}
		defer metrics.Close()
		fields = append(fields, zap.Stringer("metrics", metrics.Addr()))
	}
	// Back ends outlive ctx, for the sake of the writes under way. The server closes them.
	options, err := settings.connect(context.WithoutCancel(ctx), log)
	if err != nil {
		return err
	}
	options.Listener, options.TLS, options.MetricsListener, options.DryRun = listener, secured, metrics, dryRun
	if flags.file != "" {
		options.Reload = (&reloader{flags: flags, inForce: settings, backends: options.Backends, access: options.Cluster, tls: secured, log: log, onTrial: map[string]trial{}}).run
	}
	log.Info("listening", fields...)
	return server.Run(ctx, options)
}
