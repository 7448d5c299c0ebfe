package fleettest

import (
	"context"
	"errors"
	"math"
	"net/http"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

var errKilled = errors.New("killed")

// Mortal is a process's way to the cluster and to its infrastructure. Each write
// is two steps, its effect and its answer, and the process can die before either.
type Mortal struct {
	providers.Cluster
	transport http.RoundTripper
	left      atomic.Int32
}

// NewMortal makes one that lives until DieAfter says otherwise.
func NewMortal(cluster providers.Cluster, transport http.RoundTripper) *Mortal {
	m := &Mortal{Cluster: cluster, transport: transport}
	m.DieAfter(math.MaxInt32)
	return m
}

// DieAfter allows this many more steps.
func (m *Mortal) DieAfter(steps int32) { m.left.Store(steps) }

// Dead reports whether a step has been denied.
func (m *Mortal) Dead() bool { return m.left.Load() < 0 }

func (m *Mortal) write(effect func() error) error {
	if m.left.Add(-1) < 0 {
		return errKilled
	}
	if err := effect(); m.left.Add(-1) >= 0 {
		return err
	}
	return errKilled
}

// RoundTrip implements http.RoundTripper.
func (m *Mortal) RoundTrip(r *http.Request) (reply *http.Response, err error) {
	if r.Method == http.MethodGet && !m.Dead() {
		return m.transport.RoundTrip(r)
	}
	if err := m.write(func() error { reply, err = m.transport.RoundTrip(r); return err }); err != nil { //nolint:bodyclose // it is in memory
		return nil, err
	}
	return reply, nil
}

// Save implements providers.Cluster.
func (m *Mortal) Save(ctx context.Context, key string, record providers.Record) error {
	return m.write(func() error { return m.Cluster.Save(ctx, key, record) })
}

// SetProviderID implements providers.Cluster.
func (m *Mortal) SetProviderID(ctx context.Context, node *corev1.Node, providerID string) error {
	return m.write(func() error { return m.Cluster.SetProviderID(ctx, node, providerID) })
}

// DeleteNode implements providers.Cluster.
func (m *Mortal) DeleteNode(ctx context.Context, node *corev1.Node) error {
	return m.write(func() error { return m.Cluster.DeleteNode(ctx, node) })
}
