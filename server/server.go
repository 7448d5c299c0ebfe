// Package server serves back ends over the externalgrpc and outrigger.v1 protocols.
package server

import (
	"context"
	"errors"
	"net"
	"net/http"
	"runtime"
	"sync"
	"time"

	grpcprom "github.com/grpc-ecosystem/go-grpc-middleware/providers/prometheus"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"

	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	outriggerpb "github.com/outrigger-autoscaler/outrigger/proto/outrigger/v1"
	"github.com/outrigger-autoscaler/outrigger/server/cluster"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
	"github.com/outrigger-autoscaler/outrigger/server/identity"
)

// shutdownGrace lets calls under way finish. Health watches never do.
const shutdownGrace = 5 * time.Second

const maxMessageBytes = 4 << 20

// Options say what is served, and where.
type Options struct {
	Backends []groups.Backend
	Polling  groups.Polling
	Steering []groups.Steering
	// DryRun checks and logs every write, and then refuses it.
	DryRun bool
	// Reload, if set, runs beside the server, to put edits of the config in force.
	Reload   func(context.Context, *groups.Manager)
	Cluster  cluster.Access
	Listener net.Listener
	// TLS is nil for plain text.
	TLS *TLS
	// MetricsListener is nil for no /metrics, /healthz and /readyz.
	MetricsListener net.Listener
	Log             *zap.Logger
}

// Run serves until ctx ends, and then lets the calls and writes under way finish.
func Run(ctx context.Context, options Options) error {
	// The groups and Nodes outlive ctx, for the sake of those calls.
	background, stopBackground := context.WithCancel(context.WithoutCancel(ctx))
	defer stopBackground()
	metrics := newMetrics()
	manager, runManager := newManager(options, metrics)
	metrics.registry.MustRegister(snapshotCollector{manager, metrics})
	tasks, ctx := errgroup.WithContext(ctx)
	grpcServer, healthServer := newGRPCServer(options, manager, metrics.calls, ctx.Done())
	httpServer := &http.Server{Handler: metrics.handler(healthServer), ReadHeaderTimeout: 10 * time.Second}

	tasks.Go(func() error { return runManager(background) })
	var reloading sync.WaitGroup
	if options.Reload != nil {
		reloading.Go(func() { options.Reload(ctx, manager) })
	}
	tasks.Go(func() error { return unless(grpc.ErrServerStopped, grpcServer.Serve(options.Listener)) })
	if options.MetricsListener != nil {
		tasks.Go(func() error { return unless(http.ErrServerClosed, httpServer.Serve(options.MetricsListener)) })
	}

	select {
	case <-manager.Ready():
		healthServer.Resume()
		<-ctx.Done()
	case <-ctx.Done():
	}
	healthServer.Shutdown()
	overdue := time.AfterFunc(shutdownGrace, grpcServer.Stop)
	grpcServer.GracefulStop()
	overdue.Stop()
	reloading.Wait()
	stopBackground()
	return errors.Join(httpServer.Close(), tasks.Wait())
}

func newManager(options Options, observer groups.Observer) (manager *groups.Manager, run func(context.Context) error) {
	managerOptions := groups.Options{
		Config: groups.Config{Backends: options.Backends, Polling: options.Polling, Steering: options.Steering},
		DryRun: options.DryRun, Nodes: &identity.Nodes{}, Observer: observer, Log: options.Log,
	}
	if options.Cluster.Leases != nil {
		managerOptions.Locker = options.Cluster.Leases
	}
	if options.Cluster.Nodes != nil {
		managerOptions.Nodes.Follow()
	}
	manager = groups.New(managerOptions)
	return manager, func(ctx context.Context) error {
		if options.Cluster.Nodes != nil {
			if err := options.Cluster.Nodes.Start(ctx, managerOptions.Nodes, options.Log); err != nil {
				return err
			}
		}
		return manager.Run(ctx)
	}
}

func unless(expected, err error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}

func newGRPCServer(options Options, manager *groups.Manager, calls *grpcprom.ServerMetrics, stopping <-chan struct{}) (*grpc.Server, *health.Server) {
	serverOptions := append(interceptors(options.Log, calls, options.TLS),
		// A watcher that has vanished is dropped, and one may ask as often whether we have.
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 10 * time.Second, Timeout: 5 * time.Second}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second}),
		grpc.WaitForHandlers(true),
		grpc.MaxRecvMsgSize(maxMessageBytes),
		// A window that is not fixed is measured by a ping after each call, which doubles the packets of a small one.
		grpc.StaticStreamWindowSize(maxMessageBytes), grpc.StaticConnWindowSize(maxMessageBytes),
		// The stock client makes thousands of tiny calls in series; a new goroutine's stack growth is much of each.
		grpc.NumStreamWorkers(uint32(runtime.GOMAXPROCS(0))),
	)
	if options.TLS != nil {
		serverOptions = append(serverOptions, grpc.Creds(options.TLS.credentials(options.Log)))
	}
	server := grpc.NewServer(serverOptions...)
	pb.RegisterCloudProviderServer(server, &cloudProvider{manager: manager, tls: options.TLS})
	outriggerpb.RegisterProviderServiceServer(server, &providerService{manager: manager, tls: options.TLS, stopping: stopping})

	healthServer := health.NewServer()
	for _, service := range []string{"", pb.CloudProvider_ServiceDesc.ServiceName, outriggerpb.ProviderService_ServiceDesc.ServiceName} {
		healthServer.SetServingStatus(service, healthpb.HealthCheckResponse_NOT_SERVING)
	}
	healthpb.RegisterHealthServer(server, healthServer)
	reflection.Register(server)
	return server, healthServer
}
