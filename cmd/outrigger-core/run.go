package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.uber.org/zap"

	"github.com/outrigger-autoscaler/outrigger/cmd/internal/program"
	"github.com/outrigger-autoscaler/outrigger/cmd/internal/yamlfile"
	"github.com/outrigger-autoscaler/outrigger/core"
	"github.com/outrigger-autoscaler/outrigger/core/remote"
	"github.com/outrigger-autoscaler/outrigger/core/settings"
)

// run scales the cluster until ctx ends or the Lease is lost.
func run(ctx context.Context, f *flags, log *zap.Logger, level zap.AtomicLevel) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	providers, err := dialProviders(f.cloudConfigs, log)
	if err != nil {
		return err
	}
	cluster, err := connect(f)
	if err != nil {
		return err
	}
	current, err := followSettings(ctx, f, cluster, log, level)
	if err != nil {
		return err
	}

	listener, err := net.Listen("tcp", f.address)
	if err != nil {
		return fmt.Errorf("--address: %w", err)
	}
	metrics, health := prometheus.NewRegistry(), &health{}
	metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	routes := http.NewServeMux()
	routes.Handle("/metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}))
	routes.Handle("/health-check", health)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	defer func() { _ = server.Close() }()
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("cannot serve metrics and health", zap.Error(err))
		}
	}()
	log.Info("listening", zap.Stringer("address", listener.Addr()))

	scale := func(ctx context.Context) error {
		health.expectLoop(f.maxStartupTime)
		return core.Run(ctx, core.Options{
			Client: cluster.main, EventClient: cluster.events, Providers: providers, Settings: current,
			Log: log, Metrics: metrics, Looped: func() { health.expectLoop(f.maxInactivity) },
		})
	}
	if f.settings.DryRun || !f.election.enabled {
		return scale(ctx)
	}
	return f.election.lead(ctx, cluster.leases.CoordinationV1(), f.settings.Namespace, log, scale)
}

func dialProviders(files []string, log *zap.Logger) (providers []remote.Provider, err error) {
	fileOf := map[string]string{}
	for _, file := range files {
		var config remote.Config
		if err := yamlfile.Load(file, &config); err != nil {
			return nil, fmt.Errorf("--cloud-config: %w", err)
		}
		if other, taken := fileOf[config.Address]; taken {
			return nil, fmt.Errorf("--cloud-config: %s and %s both have the address %s", other, file, config.Address)
		}
		provider, err := remote.Dial(config, log)
		if err != nil {
			return nil, fmt.Errorf("--cloud-config: %s: %w", file, err)
		}
		fileOf[config.Address], providers = file, append(providers, provider)
	}
	return providers, nil
}

func followSettings(ctx context.Context, f *flags, cluster clients, log *zap.Logger, level zap.AtomicLevel) (func() *settings.Settings, error) {
	var source settings.Source
	switch {
	case f.fromCluster:
		source = clusterSource(cluster.objects)
	case f.objectsFile != "":
		source = fileSource(f.objectsFile)
	default:
		return func() *settings.Settings { return f.settings }, nil
	}
	source.Applied = func(objects settings.Objects) { level.SetLevel(program.Level(objects.LogVerbosity(f.verbosity))) }
	live, err := settings.NewLive(ctx, f.settings, source, log)
	if err != nil {
		return nil, err
	}
	go live.Follow(ctx)
	return live.Settings, nil
}
