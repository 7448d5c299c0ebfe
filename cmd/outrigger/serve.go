package main

import (
	"context"
	"fmt"
	"net"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/outrigger-autoscaler/outrigger/server"
	"github.com/outrigger-autoscaler/outrigger/server/cluster"
)

// everyCallVerbosity is above the 4 that many stock deployments pass.
const everyCallVerbosity = 5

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
	// Manifests for upstream's service pass these, and logs go to standard error anyway.
	set.Bool("logtostderr", true, "has no effect")
	set.String("stderrthreshold", "", "has no effect")

	command.RunE = func(command *cobra.Command, _ []string) error {
		settings, err := flags.load()
		if err != nil {
			return err
		}
		level := zapcore.InfoLevel
		if *verbosity >= everyCallVerbosity {
			level = zapcore.DebugLevel
		}
		return serve(command.Context(), settings, newLogger(command, zapcore.NewJSONEncoder, level))
	}
	return command
}

func serve(ctx context.Context, settings *config, log *zap.Logger) (err error) {
	options := server.Options{Polling: settings.Polling, Log: log}
	if options.Listener, options.TLS, err = server.Listen(settings.Address, settings.TLS, settings.Insecure); err != nil {
		return err
	}
	defer func() { _ = options.Listener.Close() }()
	addresses := []zap.Field{zap.Stringer("address", options.Listener.Addr()), zap.Bool("tls", options.TLS != nil)}
	if settings.MetricsAddress != "" {
		if options.MetricsListener, err = net.Listen("tcp", settings.MetricsAddress); err != nil {
			return fmt.Errorf("--metrics-address: %w", err)
		}
		defer func() { _ = options.MetricsListener.Close() }()
		addresses = append(addresses, zap.Stringer("metrics", options.MetricsListener.Addr()))
	}
	if options.Cluster, err = cluster.Connect(ctx, settings.Kubeconfig, settings.LeaseNamespace, settings.hasFleet(), log); err != nil {
		return err
	}
	if options.Backends, err = connectBackends(ctx, settings, options.Cluster); err != nil {
		return err
	}
	log.Info("listening", addresses...)
	return server.Run(ctx, options)
}
