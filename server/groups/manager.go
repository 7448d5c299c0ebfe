// Package groups holds the state of every group, and the rules for changing it.
//
// Pollers and writes change that state under one short-held mutex and publish
// it as an immutable Snapshot, which is all that reads ever touch.
package groups

import (
	"context"
	"crypto/rand"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server/identity"
	"github.com/outrigger-autoscaler/outrigger/server/template"
)

// Backend is a provider as one server hosts it.
type Backend struct {
	Name string
	// Prefix goes before each group's native name to make its id.
	Prefix   string
	Provider providers.Provider
	GPUs     providers.GPUs
}

// Locker excludes other instances from a group, and carries a note from each holder to the next.
type Locker interface {
	Lock(ctx context.Context, group string) (note string, unlock func(note string), err error)
}

// Options configure a Manager.
type Options struct {
	Config
	// DryRun checks every write, and then refuses it.
	DryRun   bool
	Nodes    *identity.Nodes
	Observer Observer
	// Locker is nil where this is the only instance.
	Locker Locker
	Log    *zap.Logger
}

// Manager keeps the groups of several back ends.
type Manager struct {
	dryRun   bool
	observer Observer
	nodes    *identity.Nodes
	locker   Locker
	log      *zap.Logger
	started  time.Time

	snapshot atomic.Pointer[Snapshot]
	ready    chan struct{}
	fatal    chan error
	turns    sync.WaitGroup

	// mu guards what follows and every backend and group. It is never held across a call.
	mu            sync.Mutex
	backends      []*backend
	polling       Polling
	steering      map[string][]Steering // by id
	configProblem *Problem
	// running is set while pollers run.
	running context.Context
	learned template.Learned
	// clock orders reads and writes, so that an older read never replaces a newer state.
	clock uint64
	// slotPrefix and slotCount make ids that no earlier attempt or process has used.
	slotPrefix string
	slotCount  uint64
	// reindex and relearn say what the next publish must work out again.
	reindex, relearn bool
	unpublished      bool
	everReady        bool
}

// New makes a Manager, which has no state until it is Run.
func New(options Options) *Manager {
	m := &Manager{
		dryRun: options.DryRun, observer: options.Observer, nodes: options.Nodes, locker: options.Locker, log: options.Log,
		started: time.Now(), ready: make(chan struct{}), fatal: make(chan error, 1),
		slotPrefix: strings.ToLower(rand.Text()[:6]),
	}
	m.snapshot.Store(&Snapshot{nodes: m.nodes, Superseded: make(chan struct{})})
	m.Reconfigure(options.Config)
	return m
}

// Run polls until ctx ends, and then waits for the writes under way and closes the back ends. It fails
// only if the back ends' first listings give two groups the same id.
func (m *Manager) Run(ctx context.Context) error {
	defer m.turns.Wait()
	defer m.update(func() {
		m.running = nil
		for _, b := range m.backends {
			m.retire(b)
		}
	})
	var tick time.Duration
	m.update(func() {
		m.running, tick = ctx, m.polling.busy()
		m.startPollers()
	})
	// Groups also change with time alone, and with the cluster's Nodes.
	for {
		select {
		case <-ctx.Done():
			return nil
		case err := <-m.fatal:
			return err
		case <-time.After(tick):
			m.update(func() { m.relearn, tick = m.nodes.Changed() || m.relearn, m.polling.busy() })
		}
	}
}

// Snapshot returns the current state without waiting.
func (m *Manager) Snapshot() *Snapshot { return m.snapshot.Load() }

// Ready is closed once there is a state to serve.
func (m *Manager) Ready() <-chan struct{} { return m.ready }

// update makes a change, and returns once it is published.
func (m *Manager) update(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
	m.unpublished = true
	// Publishing goes over every group, so the changes of a burst get the chance to share it.
	m.mu.Unlock()
	runtime.Gosched()
	m.mu.Lock()
	if m.unpublished {
		m.unpublished = false
		m.publish()
	}
}

// tick returns a moment later than all before it. The caller holds mu.
func (m *Manager) tick() uint64 {
	m.clock++
	return m.clock
}
