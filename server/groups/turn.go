package groups

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/outrigger-autoscaler/outrigger/internal/pause"
	"github.com/outrigger-autoscaler/outrigger/providers"
)

const rereadInterval = 250 * time.Millisecond

// turn is one holding of a group's lock. While it lasts only it changes the
// group's state, slots, departed and echo, so it reads those without mu.
type turn struct {
	m        *Manager
	g        *group
	ctx      context.Context
	provider *hosted
	// known means that the state is a read of this turn, with the turn's removals applied.
	known bool
	// behind are the turn's writes after the one being served. apart is set once deletes were refused together.
	behind []*write
	apart  bool
}

func (t *turn) serve(w *write) error {
	for attempt := 1; ; attempt++ {
		if w.caller.Err() == nil && (w.setsCount || !t.known) {
			if err := t.read(w.caller); err != nil {
				return err
			}
		}
		if err := w.caller.Err(); err != nil {
			return err
		}
		if err := w.apply(t); errors.Is(err, errRefusedTogether) {
			return t.serve(w)
		} else if !errors.Is(err, providers.ErrConflict) || attempt == maxAttempts {
			return err
		}
		if !pause.For(w.caller, rereadInterval) {
			return w.caller.Err()
		}
	}
}

// read takes a reading that shows every earlier write.
func (t *turn) read(caller context.Context) error {
	ctx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	defer context.AfterFunc(caller, cancel)()
	t.known = false
	for wait := time.Until(t.g.echo.DoubtUntil); !t.known; wait = rereadInterval {
		if wait > 0 && !pause.For(ctx, wait) {
			return providers.Errorf(providers.ErrUnavailable, "the infrastructure does not show the last write yet")
		}
		read, err := t.provider.read(ctx, t.g.name)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(read, func(state providers.Group) bool { return state.Name == t.g.name })
		if i < 0 {
			return providers.Errorf(providers.ErrNotFound, "group %q is gone", t.g.id)
		}
		t.m.update(func() {
			if t.known = t.g.echo.admit(&read[i]); t.known {
				t.m.accept(t.g, read[i])
				t.g.readFrom = t.m.tick() // no other instance can have written since the read began
			}
		})
		if errors.Is(read[i].Err, providers.ErrUnavailable) {
			t.known = false
			return read[i].Err
		}
	}
	return nil
}

// resize sets the count. When it is lowered, the named slots go first.
func (t *turn) resize(to int, slots []string) error {
	if t.m.dryRun {
		return providers.Errorf(providers.ErrRefused, "dry run: would change the target from %d to %d", t.g.state.Target, to)
	}
	t.known = false
	err := t.provider.call("resize", func() error { return t.provider.Resize(t.ctx, t.g.name, t.g.state.Target, to) })
	return t.record(err, to, slots, nil)
}

func (t *turn) remove(machines []string) error {
	if t.m.dryRun {
		return providers.Errorf(providers.ErrRefused, "dry run: would remove %d machines", len(machines))
	}
	err := t.provider.call("remove", func() error { return t.provider.Remove(t.ctx, t.g.name, machines) })
	return t.record(err, t.g.state.Target-len(machines), nil, machines)
}

// record makes a write's result visible to the next read.
func (t *turn) record(err error, to int, slots, machines []string) error {
	g := t.g
	t.m.update(func() {
		g.polledAt, g.changedAt = time.Time{}, time.Now() // due for a poll at once
		if err != nil {
			t.known = false
			if !errors.Is(err, providers.ErrDenied) && !errors.Is(err, providers.ErrConflict) {
				g.echo.doubt()
			}
			return
		}
		state := g.state
		g.echo.record(state.Target, to, machines)
		state.Target = to
		markDeleting(&state, machines)
		g.slots = slices.DeleteFunc(slices.Clone(g.slots), sets.New(slots...).Has)
		t.m.setState(g, state)
	})
	return err
}
