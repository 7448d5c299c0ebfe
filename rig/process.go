package rig

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"
	"k8s.io/client-go/kubernetes"

	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

var errKilled = errors.New("the process has been killed")

// Process is one run of the core or of a provider server. Once killed, nothing that it does reaches the world.
type Process struct {
	Client kubernetes.Interface
	Log    *zap.Logger

	cancel context.CancelFunc
	ended  chan struct{}
	killed atomic.Bool
	refuse atomic.Pointer[func(kube.Request) error]
	meddle atomic.Pointer[Meddler]
	// config and edited are a server's.
	config *atomic.Pointer[Config]
	edited chan struct{}

	mu    sync.Mutex
	conns []net.Conn
}

func (r *Rig) spawn(name string, run func(context.Context, *Process) error) *Process {
	ctx, cancel := context.WithCancel(r.ctx)
	p := &Process{cancel: cancel, ended: make(chan struct{}), edited: make(chan struct{}, 1)}
	p.Client, p.Log = r.Client(p.admit), r.log.Named(name)
	r.tasks.Go(func() {
		defer close(p.ended)
		if err := run(ctx, p); err != nil && ctx.Err() == nil {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.errs = append(r.errs, fmt.Errorf("%s: %w", name, err))
		}
	})
	return p
}

// Stop is SIGTERM, and waits for the end.
func (p *Process) Stop() {
	p.cancel()
	<-p.ended
}

// Kill is SIGKILL.
func (p *Process) Kill() {
	p.killed.Store(true)
	p.disconnect()
	p.cancel()
}

// Intercept shows refuse each request to the cluster, which fails with whatever it returns. Nil ends that.
func (p *Process) Intercept(refuse func(kube.Request) error) { p.refuse.Store(&refuse) }

func (p *Process) admit(request kube.Request) error {
	if p.killed.Load() {
		return errKilled
	}
	if refuse := p.refuse.Load(); refuse != nil && *refuse != nil {
		return (*refuse)(request)
	}
	return nil
}

// own ties a connection's life to the process's.
func (p *Process) own(conn net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.conns = append(p.conns, conn); p.killed.Load() {
		_ = conn.Close()
	}
}

func (p *Process) disconnect() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.conns {
		_ = conn.Close()
	}
	p.conns = nil
}

// Meddler stands between a process and its simulator.
type Meddler func(request *http.Request, sim http.RoundTripper) (*http.Response, error)

// Meddle hands meddler each request to the simulator.
func (p *Process) Meddle(meddler Meddler) { p.meddle.Store(&meddler) }

// Dead reports whether the process has been killed, or has ended.
func (p *Process) Dead() bool {
	select {
	case <-p.ended:
		return true
	default:
		return p.killed.Load()
	}
}

// Reach is the process's way to a simulator.
func (p *Process) Reach(sim http.RoundTripper) http.RoundTripper { return mortalTransport{p, sim} }

type mortalTransport struct {
	process *Process
	sim     http.RoundTripper
}

func (t mortalTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.process.killed.Load() {
		return nil, errKilled
	}
	if meddler := t.process.meddle.Load(); meddler != nil {
		return (*meddler)(request, t.sim)
	}
	return t.sim.RoundTrip(request)
}
