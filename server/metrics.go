package server

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	grpcprom "github.com/grpc-ecosystem/go-grpc-middleware/providers/prometheus"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
)

type metrics struct {
	registry   *prometheus.Registry
	calls      *grpcprom.ServerMetrics
	operations *prometheus.HistogramVec
}

func newMetrics() *metrics {
	m := &metrics{
		registry: prometheus.NewRegistry(),
		calls:    grpcprom.NewServerMetrics(grpcprom.WithServerHandlingTimeHistogram()),
		operations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "outrigger_backend_operation_duration_seconds",
			Help: "Time that a back end took to read or change its infrastructure.",
		}, []string{"backend", "operation", "result"}),
	}
	m.registry.MustRegister(m.calls, m.operations, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

func (m *metrics) handler(healthServer *health.Server) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if reply, _ := healthServer.Check(r.Context(), &healthpb.HealthCheckRequest{}); reply.GetStatus() != healthpb.HealthCheckResponse_SERVING {
			http.Error(w, "not serving", http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
	return mux
}

// instrument times every operation of the back ends.
func (m *metrics) instrument(backends []groups.Backend) []groups.Backend {
	backends = slices.Clone(backends)
	for i, backend := range backends {
		backends[i].Provider = timedProvider{backend.Provider, m.operations.MustCurryWith(prometheus.Labels{"backend": backend.Name})}
	}
	return backends
}

type timedProvider struct {
	inner     providers.Provider
	durations prometheus.ObserverVec
}

func (p timedProvider) timed(operation string, call func() error) error {
	started, result := time.Now(), "ok"
	err := call()
	if err != nil {
		result = "error"
	}
	p.durations.WithLabelValues(operation, result).Observe(time.Since(started).Seconds())
	return err
}

func (p timedProvider) Changed() <-chan struct{} {
	if watcher, watches := p.inner.(providers.Watcher); watches {
		return watcher.Changed()
	}
	return nil
}

func (p timedProvider) Groups(ctx context.Context, only ...string) (read []providers.Group, err error) {
	operation := "read"
	if len(only) == 0 {
		operation = "list"
	}
	err = p.timed(operation, func() error {
		read, err = p.inner.Groups(ctx, only...)
		return err
	})
	return read, err
}

func (p timedProvider) Resize(ctx context.Context, group string, from, to int) error {
	return p.timed("resize", func() error { return p.inner.Resize(ctx, group, from, to) })
}

func (p timedProvider) Remove(ctx context.Context, group string, machines []string) error {
	return p.timed("remove", func() error { return p.inner.Remove(ctx, group, machines) })
}

func (p timedProvider) Settle(ctx context.Context, group string) error {
	return p.timed("settle", func() error { return p.inner.Settle(ctx, group) })
}
