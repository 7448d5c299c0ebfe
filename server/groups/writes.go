package groups

import (
	"context"
	"errors"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// Increase raises a group's target by delta, counted from what the infrastructure says now.
func (m *Manager) Increase(ctx context.Context, id string, delta int) error {
	view, err := m.Snapshot().Group(id)
	if err != nil {
		return err
	}
	if delta <= 0 {
		return providers.Errorf(providers.ErrInvalid, "delta: must be positive, not %d", delta)
	}
	return m.submit(ctx, view, &write{setsCount: true, apply: func(t *turn) error { return t.grow(view, delta) }})
}

// Decrease lowers a group's target by a negative delta, out of its unfilled slots alone.
func (m *Manager) Decrease(ctx context.Context, id string, delta int) error {
	view, err := m.Snapshot().Group(id)
	if err != nil {
		return err
	}
	if delta >= 0 {
		return providers.Errorf(providers.ErrInvalid, "delta: must be negative, not %d", delta)
	}
	return m.release(ctx, view, &write{setsCount: true, apply: func(t *turn) error { return t.giveUp(-delta) }})
}

// Resize sets a group's target, if the infrastructure says now that it is from.
func (m *Manager) Resize(ctx context.Context, id string, from, to int) error {
	view, err := m.Snapshot().Group(id)
	if err != nil {
		return err
	}
	if from < 0 || to < 0 {
		return providers.Errorf(providers.ErrInvalid, "expected_size, target_size: must not be negative, but are %d and %d", from, to)
	}
	// A mismatch is kept out of the queue's hands, which would try again and record it as the group's fault.
	var found int
	err = m.submit(ctx, view, &write{setsCount: true, apply: func(t *turn) error {
		switch found = t.g.state.Target; {
		case found != from || to == from:
			return nil
		case to > from:
			return t.grow(view, to-from)
		}
		return t.giveUp(from - to)
	}})
	if err == nil && found != from {
		return providers.Errorf(providers.ErrConflict, "the target is %d, not the expected %d", found, from)
	}
	return err
}

// Reread publishes a reading of the group that shows every earlier write.
func (m *Manager) Reread(ctx context.Context, id string) error {
	view, err := m.Snapshot().Group(id)
	if err != nil {
		return err
	}
	return m.submit(ctx, view, &write{setsCount: true, readsOnly: true, apply: func(*turn) error { return nil }})
}

func (t *turn) grow(view *View, more int) error {
	state := &t.g.state
	if state.Err != nil {
		return frozenError(state.Err.Error())
	}
	if err := noGrowth(state, view.Template); err != nil {
		return providers.Errorf(providers.ErrRefused, "the group may not grow: %v", err)
	}
	if more > state.Max-state.Target {
		return providers.Errorf(providers.ErrRefused, "%d more on a target of %d would pass the maximum of %d", more, state.Target, state.Max)
	}
	return t.resize(state.Target+more, nil)
}

func (t *turn) giveUp(slots int) error {
	state := &t.g.state
	if state.Err != nil {
		return frozenError(state.Err.Error())
	}
	if unfilled := state.Unfilled(); slots > unfilled {
		return providers.Errorf(providers.ErrRefused, "cannot lower the target by %d: only %d of its %d slots are unfilled; machines are removed by name", slots, unfilled, state.Target)
	}
	if err := t.checkMinimum(slots); err != nil {
		return err
	}
	return t.resize(state.Target-slots, nil)
}

// release submits a write that gives capacity back. If it fails, the group's failed members are stuck.
func (m *Manager) release(ctx context.Context, view *View, w *write) error {
	err := m.submit(ctx, view, w)
	if err != nil && !errors.Is(err, providers.ErrInvalid) {
		m.update(func() { view.group.trackStuck(true) })
	}
	return err
}

func (t *turn) checkMinimum(fewer int) error {
	t.m.mu.Lock()
	_, floor := t.m.steer(t.g.id, time.Now())
	t.m.mu.Unlock()
	state := &t.g.state
	if least := leastOf(state, floor); state.Target-fewer < least {
		return providers.Errorf(providers.ErrRefused, "%d fewer on a target of %d would pass the minimum of %d", fewer, state.Target, least)
	}
	return nil
}

// settling is the write that lets a back end finish what an earlier one left behind.
func settling() *write {
	return &write{caller: context.Background(), apply: func(t *turn) error {
		if !t.g.state.Unsettled {
			return nil
		}
		t.known = false
		return t.provider.call("settle", func() error { return t.provider.Settle(t.ctx, t.g.name) })
	}}
}
