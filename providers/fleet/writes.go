package fleet

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

const (
	// markWait is how long a write waits for its first steps when only they make it survive a restart.
	markWait = time.Second
	// bootPatience is how long a host may have had no Node before its removal counts as a failed boot.
	bootPatience = 5 * time.Minute
)

// Resize implements providers.Provider. Only slots that still wait their turn can be given up.
func (a *Adapter) Resize(ctx context.Context, group string, from, to int) error {
	return a.write(ctx, group, func(r *reading, b *book) error {
		r = r.with(b) // another instance may have written since the reading
		switch spares := len(r.spares()) - b.Queued; {
		case r.target() != from || b.Queued+to-from < 0:
			return providers.Errorf(providers.ErrConflict, "the group has changed since it was read")
		case r.Reusable && to > from && to-from > spares:
			return providers.Errorf(providers.ErrRefused, "%d more hosts are wanted, and %d are spare", to-from, max(spares, 0))
		}
		b.Queued += to - from
		return nil
	})
}

// Remove implements providers.Provider.
func (a *Adapter) Remove(ctx context.Context, group string, machines []string) error {
	return a.write(ctx, group, func(r *reading, b *book) error {
		listed := r.byID()
		for _, id := range machines {
			m, e := listed[id], b.Machines[id]
			switch {
			case m == nil || !m.isMember():
				return providers.Errorf(providers.ErrConflict, "%s has left the group", id)
			case m.suspect != "":
				return providers.Errorf(providers.ErrRefused, "%s may be Node %s, which has not been drained", id, m.suspect)
			case r.Reusable && e.Goal == Starting && !e.Claimed:
				b.release(id, true)
				continue
			case r.Reusable && m.node == nil && a.failedToBoot(r, m):
				e.FailedAt = time.Now().Unix()
			}
			e.Claimed, e.UsedAt = e.Claimed && e.Goal == Starting, time.Now().Unix()
			e.Goal, e.Nodeless, e.Spent = Stopping, m.node == nil, e.Spent && e.Goal == Stopping
			b.Machines[id] = e
		}
		return nil
	})
}

func (a *Adapter) failedToBoot(r *reading, m *machine) bool {
	return m.stored.age() > bootPatience || a.pools[r.Name].progress[m.ID].failure(a.pace.Timeouts, time.Now()) != nil
}

// Settle implements providers.Provider.
func (a *Adapter) Settle(ctx context.Context, group string) error {
	return a.write(ctx, group, nil)
}

// write puts a change in the book, with all that the latest reading calls for, and begins the steps that follow.
func (a *Adapter) write(ctx context.Context, group string, change func(*reading, *book) error) error {
	p := a.pools[group]
	var r *reading
	a.change(func() { r = p.latest })
	if r == nil {
		return providers.Errorf(providers.ErrUnavailable, "the group has not been read yet")
	}
	var written *book
	if err := p.ledger.update(ctx, func(b *book) error {
		a.mu.Lock()
		defer a.mu.Unlock()
		r.amend(b)
		if change != nil {
			if err := change(r, b); err != nil {
				return err
			}
		}
		a.admit(r.with(b), b)
		written = b
		return nil
	}); err != nil {
		return err
	}
	a.change(func() {
		// Reads that are under way began before this write.
		a.reads++
		r = r.with(written)
		r.order, p.latest = a.reads, r
		p.observe(time.Now())
	})
	if done := a.launchSteps(p, r); a.cluster == nil && change != nil {
		select {
		case <-done:
		case <-time.After(markWait):
		}
	}
	return nil
}

// amend writes down what the reading shows, except over an entry that has changed since.
func (r *reading) amend(b *book) {
	for _, m := range r.machines {
		if e := b.Machines[m.ID]; e == m.stored && m.goal != e.Goal {
			e.Goal = m.goal
			b.Machines[m.ID] = e
		}
		if e := b.Machines[m.ID]; r.Reusable && m.node != nil && !m.Shape.Capacity.Cpu().IsZero() {
			e.Shape = m.Shape.Key
			b.Machines[m.ID] = e
		}
	}
	for id, e := range r.dropped {
		if b.Machines[id] == e {
			delete(b.Machines, id)
		}
	}
	maps.Copy(b.Reported, r.freshReports())
}

// with is the same listing and Nodes, joined with a later book.
func (r *reading) with(b *book) *reading {
	before := r.byID()
	// A VM that has left the book since is gone. Written down again, it would be made again.
	listed := r.Pool
	listed.Members = slices.DeleteFunc(slices.Clone(listed.Members), func(m Member) bool {
		return !r.Reusable && before[m.ID].stored.Goal != "" && b.Machines[m.ID].Goal == ""
	})
	next := newReading(listed, b, r.order)
	for _, m := range next.machines {
		if known := before[m.ID]; known != nil {
			m.node, m.suspect = known.node, known.suspect
		}
	}
	return next
}

// admit gives queued slots their machines.
func (a *Adapter) admit(r *reading, b *book) {
	spares := r.spares()
	for i := range a.room(r) {
		if b.Queued--; r.Reusable {
			b.Machines[spares[i].ID] = entry{Goal: Starting, UsedAt: time.Now().Unix(), Shape: spares[i].stored.Shape}
		} else {
			b.Machines[uuid.NewString()] = entry{Goal: Starting}
		}
	}
}

// room is how many of the reading's queued slots can be given a machine now. The caller holds mu.
func (a *Adapter) room(r *reading) int {
	if r.Reusable || r.queued == 0 {
		return min(r.queued, len(r.spares()))
	}
	free, now := a.pace.parallelism(), time.Now()
	for _, p := range a.pools {
		for _, known := range p.unmade {
			if known.failure(a.pace.Timeouts, now) == nil {
				free--
			}
		}
	}
	return max(min(r.queued, free), 0)
}
