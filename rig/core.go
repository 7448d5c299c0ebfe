package rig

import (
	"context"
	"net"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/grpc"

	"github.com/outrigger-autoscaler/outrigger/core"
	"github.com/outrigger-autoscaler/outrigger/core/remote"
)

// Core is one run of the core.
type Core struct {
	*Process
	Metrics *prometheus.Registry
}

// StartCore runs a core that remembers nothing, over the sites in the order in which they were added.
// Its calls to them pass through the interceptors.
func (r *Rig) StartCore(interceptors ...grpc.UnaryClientInterceptor) Core {
	servers, metrics := slices.Clone(r.servers), prometheus.NewRegistry()
	return Core{r.spawn("core", func(ctx context.Context, p *Process) error {
		options := core.Options{Client: p.Client, EventClient: p.Client, Settings: r.settings.Load, Log: p.Log, Metrics: metrics}
		for _, server := range servers {
			provider, err := remote.Dial(remote.Config{Address: server.name + ":8086"}, p.Log, grpc.WithChainUnaryInterceptor(interceptors...),
				grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return server.dial(ctx, p) }))
			if err != nil {
				return err
			}
			options.Providers = append(options.Providers, provider)
		}
		return core.Run(ctx, options)
	}), metrics}
}
