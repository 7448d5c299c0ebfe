package server

import (
	"fmt"
	"net/http"
	"time"

	grpcprom "github.com/grpc-ecosystem/go-grpc-middleware/providers/prometheus"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
)

type metrics struct {
	registry                 *prometheus.Registry
	calls                    *grpcprom.ServerMetrics
	operations, provisioning *prometheus.HistogramVec
	failures                 *prometheus.CounterVec
}

func newMetrics() *metrics {
	m := &metrics{
		registry: prometheus.NewRegistry(),
		calls:    grpcprom.NewServerMetrics(grpcprom.WithServerHandlingTimeHistogram()),
		operations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "outrigger_backend_operation_duration_seconds",
			Help: "Time that a back end took to read or change its infrastructure.",
		}, []string{"backend", "operation", "result"}),
		provisioning: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "outrigger_provisioning_duration_seconds", Buckets: []float64{10, 30, 60, 120, 300, 600, 900, 1800},
			Help: "Time from a raised target until a machine was running.",
		}, []string{"backend", "group"}),
		failures: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "outrigger_provisioning_failures_total", Help: "Attempts to get machines that the infrastructure turned down.",
		}, []string{"backend", "group"}),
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

// Operated implements groups.Observer.
func (m *metrics) Operated(backend, operation string, took time.Duration, err error) {
	result := "ok"
	if err != nil {
		result = "error"
	}
	m.operations.WithLabelValues(backend, operation, result).Observe(took.Seconds())
}

// Provisioned implements groups.Observer.
func (m *metrics) Provisioned(backend, group string, took time.Duration) {
	m.provisioning.WithLabelValues(backend, group).Observe(took.Seconds())
}

// Failed implements groups.Observer.
func (m *metrics) Failed(backend, group string) { m.failures.WithLabelValues(backend, group).Inc() }
