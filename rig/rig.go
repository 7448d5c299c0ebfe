// Package rig runs the real core and real provider servers in one process, over in-memory
// gRPC, on simulated infrastructure and a cluster in memory. It opens no socket, and works
// in real time or inside testing/synctest.
package rig

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/outrigger-autoscaler/outrigger/core/settings"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

// client-go paces its error log from the real time at which the program began, which inside synctest is a sleep of decades.
var quietClients = sync.OnceFunc(func() { utilruntime.ErrorHandlers = nil })

// Rig is a cluster with its sites and its core. Start and stop things from one goroutine.
type Rig struct {
	*kube.Cluster
	log      *zap.Logger
	settings atomic.Pointer[settings.Settings]
	ctx      context.Context
	cancel   context.CancelFunc
	tasks    sync.WaitGroup

	// mu guards what follows.
	mu       sync.Mutex
	servers  []*Server
	watchers []func()
	kubelets kubelets
	errs     []error
}

// New starts an empty cluster, whose kubelets and controllers take a turn at each tick.
func New(tick time.Duration, log *zap.Logger) *Rig {
	quietClients()
	r := &Rig{Cluster: &kube.Cluster{}, log: log}
	r.kubelets = kubelets{cluster: r.Cluster, joined: map[string]Machine{}}
	r.settings.Store(settings.Default())
	r.ctx, r.cancel = context.WithCancel(context.Background())
	r.tasks.Go(func() {
		for ticks := time.Tick(tick); ; {
			select {
			case <-ticks:
				r.Step()
			case <-r.ctx.Done():
				return
			}
		}
	})
	return r
}

// Step takes a turn now.
func (r *Rig) Step() {
	r.mu.Lock()
	r.kubelets.sync(r.machines())
	r.Cluster.Step()
	watchers := r.watchers
	r.mu.Unlock()
	for _, watch := range watchers {
		watch()
	}
}

// EachStep calls watch after every turn from now on.
func (r *Rig) EachStep(watch func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.watchers = append(r.watchers, watch)
}

// Configure changes the settings, which a running core takes up. The edit replaces maps and slices, and changes none.
func (r *Rig) Configure(edit func(*settings.Settings)) {
	next := *r.settings.Load()
	edit(&next)
	r.settings.Store(&next)
}

func (r *Rig) machines() (all []Machine) {
	for _, server := range r.servers {
		all = append(all, server.site.Machines()...)
	}
	return all
}

// Machines lists those of the groups, or of all if none is named.
func (r *Rig) Machines(groups ...string) []Machine {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(r.machines(), func(m Machine) bool { return len(groups) > 0 && !slices.Contains(groups, m.Group) })
}

// Sizes counts the machines of each group.
func (r *Rig) Sizes(groups ...string) (sizes []int) {
	for _, group := range groups {
		sizes = append(sizes, len(r.Machines(group)))
	}
	return sizes
}

// Close stops everything, and returns the errors with which processes ended by themselves.
func (r *Rig) Close() error {
	r.cancel()
	r.tasks.Wait()
	return errors.Join(r.errs...)
}
