package groups

import (
	"context"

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
	return m.submit(ctx, view, &write{setsCount: true, apply: func(t *turn) error {
		state := &t.g.state
		if state.Err != nil {
			return frozenError(state.Err.Error())
		}
		if err := noGrowth(state, view.Template); err != nil {
			return providers.Errorf(providers.ErrRefused, "the group may not grow: %v", err)
		}
		if delta > state.Max-state.Target {
			return providers.Errorf(providers.ErrRefused, "%d more on a target of %d would pass the maximum of %d", delta, state.Target, state.Max)
		}
		return t.resize(state.Target+delta, nil)
	}})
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
	return m.release(ctx, view, &write{setsCount: true, apply: func(t *turn) error {
		state := &t.g.state
		if state.Err != nil {
			return frozenError(state.Err.Error())
		}
		if unfilled := state.Unfilled(); -delta > unfilled {
			return providers.Errorf(providers.ErrRefused, "cannot lower the target by %d: only %d of its %d slots are unfilled; machines are removed by name", -delta, unfilled, state.Target)
		}
		if err := checkMinimum(state, -delta); err != nil {
			return err
		}
		return t.resize(state.Target+delta, nil)
	}})
}

// release submits a write that gives capacity back. If it fails, the group's failed members are stuck.
func (m *Manager) release(ctx context.Context, view *View, w *write) error {
	err := m.submit(ctx, view, w)
	if err != nil {
		m.update(func() { view.group.trackStuck(true) })
	}
	return err
}

func checkMinimum(state *providers.Group, fewer int) error {
	if state.Target-fewer < state.Min {
		return providers.Errorf(providers.ErrRefused, "%d fewer on a target of %d would pass the minimum of %d", fewer, state.Target, state.Min)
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
		return t.g.backend.Provider.Settle(t.ctx, t.g.name)
	}}
}
