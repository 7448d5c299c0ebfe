package groups

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers"
)

const (
	// turnTimeout bounds the wait for the Lease, and then all that is done under it.
	turnTimeout = 10 * time.Second
	maxAttempts = 3
)

// write is one request in a group's queue. The queue is the group's lock:
// a caller can leave it at any time, and those who wait together share one
// Lease and one read, and deletes one call, which keeps a burst inside its deadline.
type write struct {
	caller context.Context
	// apply checks the whole request against the group, then makes the change.
	apply func(t *turn) error
	// setsCount is for a write that must follow its read at once, since it overwrites any change between them.
	setsCount bool
	readsOnly bool
	done      chan error
	// nodes are set for a delete. takenAlong has its result once an earlier one has made the call for both.
	nodes      []*pb.ExternalGrpcNode
	takenAlong *error
}

// submit queues a write and waits for its result, or for the caller to give up.
func (m *Manager) submit(ctx context.Context, view *View, w *write) error {
	if view.Frozen != "" && !w.readsOnly {
		return frozenError(view.Frozen)
	}
	w.caller, w.done = ctx, make(chan error, 1)
	m.mu.Lock()
	if view.group.backend.hosted == nil {
		w.done <- errDropped
	} else {
		m.enqueue(view.group, w)
	}
	m.mu.Unlock()
	select {
	case err := <-w.done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

var errDropped = providers.Errorf(providers.ErrUnavailable, "the group's back end is no longer served")

func frozenError(reason string) error {
	return providers.Errorf(providers.ErrRefused, "the group is frozen: %s", reason)
}

// enqueue starts the group's worker if need be. The caller holds mu.
func (m *Manager) enqueue(g *group, w *write) {
	g.queue = append(g.queue, w)
	if !g.writing {
		g.writing = true
		m.turns.Go(func() {
			for m.takeTurn(g); !m.stopIfIdle(g); m.takeTurn(g) {
			}
			g.backend.rouse()
		})
	}
}

func (m *Manager) stopIfIdle(g *group) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	g.writing, g.wroteAt = len(g.queue) > 0, m.tick()
	return !g.writing
}

// takeTurn serves the writes that are waiting. It does not run on a caller's
// context: a change that has begun is finished even if its caller has left.
func (m *Manager) takeTurn(g *group) {
	unlock, lockErr := m.lock(g)
	if lockErr == nil {
		defer unlock()
	}
	ctx, cancel := context.WithTimeout(context.Background(), turnTimeout)
	defer cancel()
	t := &turn{m: m, g: g, ctx: ctx}
	started := time.Now()

	m.mu.Lock()
	waiting := g.queue
	if t.provider = g.backend.hosted; t.provider == nil {
		lockErr = errDropped
	} else {
		t.provider.users.Add(1)
		defer t.provider.users.Done()
	}
	m.mu.Unlock()
	for i, w := range waiting {
		err := lockErr
		switch {
		case w.takenAlong != nil:
			err = *w.takenAlong
		case time.Since(started) > turnTimeout/2:
			return // the rest get a turn of their own
		case err == nil:
			t.behind = waiting[i+1:]
			err = t.serve(w)
		}
		m.update(func() {
			g.queue = g.queue[1:]
			if err != nil && !errors.Is(err, providers.ErrInvalid) && !errors.Is(err, context.Canceled) {
				g.lastError, g.dirty = newProblem(err), true
			}
		})
		if w.done != nil {
			w.done <- err
		} else if err != nil {
			m.log.Warn("cannot finish an earlier write", zap.String("group", g.id), zap.Error(err))
		}
	}
}

func (m *Manager) lock(g *group) (unlock func(), err error) {
	if m.locker == nil || m.dryRun {
		return func() {}, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), turnTimeout)
	defer cancel()
	note, release, err := m.locker.Lock(ctx, g.id)
	if err != nil {
		return nil, err
	}
	m.update(func() { g.echo.adopt(note) })
	return func() { release(g.echo.note()) }, nil
}
