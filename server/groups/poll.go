package groups

import (
	"context"
	"errors"
	"maps"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/outrigger-autoscaler/outrigger/internal/pause"
	"github.com/outrigger-autoscaler/outrigger/providers"
)

const (
	pollTimeout = 30 * time.Second
	// gatherTime lets a burst of a Watcher's news share one listing.
	gatherTime = 100 * time.Millisecond
)

// backend is a Backend's state.
type backend struct {
	Name, Prefix string
	GPUs         providers.GPUs
	// hosted is nil once the back end has been dropped.
	hosted  *hosted
	groups  map[string]*group // by native name
	ignored map[string]string // native name → reason; replaced, never changed in place

	listedAt time.Time // the last full listing that succeeded
	failure  *Problem  // set while reads fail
	backoff  time.Duration
	// listedFrom is when, by the Manager's clock, that listing began. relist asks for another at once.
	listedFrom uint64
	relist     bool

	nudged atomic.Bool
	wake   chan struct{}
}

func (b *backend) rouse() {
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

// Nudge asks for a full listing as soon as the rest interval allows.
func (m *Manager) Nudge() {
	for _, view := range m.Snapshot().Backends {
		if b := view.backend; !b.nudged.Swap(true) {
			b.rouse()
		}
	}
}

func (m *Manager) poll(ctx context.Context, b *backend, h *hosted) {
	var changed <-chan struct{}
	if watcher, watches := h.Provider.(providers.Watcher); watches {
		changed = watcher.Changed()
	}
	// A new connection may have other groups, so it is listed at once.
	for news := true; ctx.Err() == nil; {
		only, started, wait := m.nextPoll(b, news)
		if news = false; wait > 0 {
			select {
			case <-ctx.Done():
			case <-b.wake:
			case <-changed:
				news = pause.For(ctx, gatherTime)
			case <-time.After(wait):
			}
			continue
		}
		reading, cancel := context.WithTimeout(ctx, pollTimeout)
		read, err := h.read(reading, only...)
		cancel()
		m.update(func() {
			if ctx.Err() != nil {
				return
			} else if err != nil {
				m.pollFailed(b, only, err)
			} else {
				m.pollSucceeded(b, only, read, started)
			}
		})
	}
}

// nextPoll says how long to wait or else which groups to read; none means all.
func (m *Manager) nextPoll(b *backend, news bool) (only []string, started uint64, wait time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	news, b.relist = news || b.relist, false
	if b.failure != nil && !news {
		// Only a full listing shows that everything is well again.
		return nil, m.tick(), b.failure.At.Add(b.backoff).Sub(now)
	}
	rest := m.polling.rest()
	if !b.nudged.Load() {
		rest *= 2
	}
	if wait = b.listedAt.Add(rest).Sub(now); wait <= 0 || news {
		b.nudged.Store(false)
		return nil, m.tick(), 0
	}
	for name, g := range b.groups {
		if due, busy := g.nextRead(m.polling); busy {
			wait = min(wait, due.Sub(now))
			// Those nearly due come along, so that busy groups share calls.
			if due.Sub(now) < m.polling.busy()/2 {
				only = append(only, name)
			}
		}
	}
	return only, m.tick(), wait
}

func (m *Manager) pollFailed(b *backend, only []string, err error) {
	m.log.Warn("cannot read a back end; serving its last good state, if any", zap.String("backend", b.Name), zap.Error(err))
	b.failure = newProblem(err)
	b.backoff = min(max(2*b.backoff, m.polling.busy()), m.polling.rest())
	for _, g := range b.asked(only) {
		g.readFailed(err)
	}
}

func (m *Manager) pollSucceeded(b *backend, only []string, read []providers.Group, started uint64) {
	if b.failure != nil {
		m.log.Info("the back end can be read again", zap.String("backend", b.Name))
	}
	b.failure, b.backoff = nil, 0
	absent, ignored := b.asked(only), map[string]string{}
	for _, g := range absent {
		g.polledAt = time.Now()
	}
	for _, state := range read {
		if errors.Is(state.Err, providers.ErrForeign) {
			ignored[state.Name] = asText(state.Err.Error())
			continue
		}
		delete(absent, state.Name)
		g := b.groups[state.Name]
		if g == nil {
			g = &group{id: b.Prefix + state.Name, name: state.Name, backend: b, polledAt: time.Now()}
			b.groups[state.Name] = g
		}
		if !g.supersedes(started) && g.echo.admit(&state) {
			m.accept(g, state)
			g.readFrom = started
			if g.state.Unsettled && !m.dryRun {
				m.enqueue(g, settling())
			}
		}
	}
	if len(only) > 0 {
		return
	}
	for name, g := range absent {
		if !g.supersedes(started) {
			m.log.Info("group is gone", zap.String("group", g.id))
			delete(b.groups, name)
		}
	}
	for name, reason := range ignored {
		if b.ignored[name] != reason {
			m.log.Warn("ignoring a group", zap.String("backend", b.Name), zap.String("group", name), zap.String("reason", reason))
		}
	}
	b.ignored, b.listedAt, b.listedFrom = ignored, time.Now(), started
	m.reindex, m.relearn = true, true
}

// asked returns the known groups that a poll covers.
func (b *backend) asked(only []string) map[string]*group {
	if len(only) == 0 {
		return maps.Clone(b.groups)
	}
	asked := map[string]*group{}
	for _, name := range only {
		asked[name] = b.groups[name]
	}
	return asked
}
