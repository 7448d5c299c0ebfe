package fleet

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

const (
	stepTimeout = time.Minute
	// powerOnLag is how long a BMC may go on saying Off after it has taken a power-on.
	powerOnLag = 30 * time.Second
	// A removal that is this far past its shutdown time has been held up, and its drain may have been undone.
	drainLife = 10 * time.Minute
)

var errVanished = &providers.Failure{Code: "CreateFailed", Message: "the machine vanished while it was being made, as it does when its disks cannot be copied"}

// step is one short move of one machine. It runs in the background.
type step func(ctx context.Context) error

// dueStep is what the machine needs now, or nil. The caller holds mu.
func (a *Adapter) dueStep(r *reading, m *machine, p *progress, now time.Time) step {
	if p == nil || p.stepping || p.goal != m.goal {
		return nil
	}
	force := !p.askedAt.IsZero() && now.Sub(p.askedAt) > a.pace.Timeouts.shutdown()
	if now.Before(p.notBefore) && (!force || p.forced) {
		return nil
	}
	seen := *m // the step outlives the lock
	switch vanished := m.Phase == Absent || r.Reusable && m.Phase == Off; {
	case m.goal == Starting && r.Reusable && !m.stored.Claimed:
		return func(ctx context.Context) error { return a.claim(ctx, r, seen) }
	case m.goal == Starting && m.Phase == Absent:
		return func(ctx context.Context) error { return a.create(ctx, r, seen, p) }
	case m.goal == Starting && (m.Phase == Off || m.Phase == On):
		return func(ctx context.Context) error { return a.fleet.Start(ctx, r.Name, seen.Member) }
	case m.goal == Stopping && vanished && m.stored.Claimed && m.stored.age() < stepTimeout+powerOnLag:
		return nil // it may yet obey the power-on, and would then come up as nobody's
	case m.goal != "" && vanished, m.abandoned():
		return func(ctx context.Context) error { return a.bury(ctx, r, seen) }
	case m.goal == Stopping && a.undrained(m):
		return func(ctx context.Context) error { return a.reprieve(ctx, r, seen) }
	case m.goal == Stopping:
		firstAsk := p.askedAt.IsZero()
		seen.Once = func(ctx context.Context) (bool, error) { return a.pools[r.Name].ledger.spend(ctx, seen.ID) }
		return func(ctx context.Context) error {
			// A host's time to shut down must not run out before its BMC could be told.
			if r.Reusable && firstAsk {
				if _, err := a.fleet.Gone(ctx, r.Name, seen.ID); err != nil {
					return err
				}
			}
			a.change(func() {
				if p.forced = force; p.askedAt.IsZero() && (seen.Phase == On || seen.Phase == Changing) {
					p.askedAt = time.Now()
				}
			})
			return a.fleet.Stop(ctx, r.Name, seen.Member, force)
		}
	case m.node != nil && m.node.Spec.ProviderID == "":
		return func(ctx context.Context) error { return a.cluster.SetProviderID(ctx, seen.node, seen.ProviderID) }
	}
	return nil
}

func (a *Adapter) change(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
}

// launchSteps begins every step that is due. The channel is closed when they have ended.
func (a *Adapter) launchSteps(p *pool, r *reading) <-chan struct{} {
	a.mu.Lock()
	defer a.mu.Unlock()
	var launched sync.WaitGroup
	for _, m := range r.machines {
		known := p.progress[m.ID]
		if next := a.dueStep(r, m, known, time.Now()); next != nil && m.tended() {
			known.stepping = true
			before := *known
			launched.Go(func() { a.run(p, r, m.ID, known, before, next) })
		}
	}
	done := make(chan struct{})
	a.steps.Go(func() {
		launched.Wait()
		close(done)
	})
	return done
}

func (a *Adapter) run(p *pool, r *reading, id string, known *progress, before progress, next step) {
	select {
	case a.stepSlots <- struct{}{}:
		defer func() { <-a.stepSlots }()
	case <-a.background.Done():
		return
	}
	ctx, cancel := context.WithTimeout(a.background, stepTimeout)
	defer cancel()
	var wanted bool
	a.change(func() { wanted = known.goal == before.goal })
	var err error
	if wanted {
		if err = next(ctx); errors.Is(err, providers.ErrForeign) {
			err = p.ledger.update(ctx, func(b *book) error { b.release(id, r.Reusable); return nil })
		}
	}
	a.change(func() {
		// What the machine has moved on from says nothing of its next step.
		if known.stepping = false; known.goal == before.goal && (known.phase == before.phase || err != nil) {
			known.finishStep(err, time.Now())
		}
	})
}

// create makes a machine, unless an earlier one of its ID was made and has vanished: that is how a clone fails.
func (a *Adapter) create(ctx context.Context, r *reading, m machine, p *progress) error {
	var existed bool
	a.change(func() { existed = p.existed })
	if existed {
		if gone, err := a.fleet.Gone(ctx, r.Name, m.ID); err != nil || !gone {
			return err
		}
		a.change(func() { p.existed, p.vanishings = false, p.vanishings+1 })
		return errVanished
	}
	// Another instance may have removed it while this step waited its turn.
	if b, _, err := a.pools[r.Name].ledger.load(ctx); err != nil || b.Machines[m.ID].Goal != Starting {
		return err
	}
	err := a.fleet.Start(ctx, r.Name, m.Member)
	a.change(func() { p.existed = p.existed || err == nil })
	return err
}

// claim powers a spare on if it is still off. Otherwise it is not ours, and its slot waits for another.
func (a *Adapter) claim(ctx context.Context, r *reading, m machine) error {
	off, err := a.fleet.Gone(ctx, r.Name, m.ID)
	claimed := false
	if err := a.pools[r.Name].ledger.update(ctx, func(b *book) error {
		e := b.Machines[m.ID]
		switch claimed = e.Goal == Starting && off && err == nil; {
		case claimed:
			e.Claimed = true
			b.Machines[m.ID] = e
		case e.Goal == Starting && !e.Claimed:
			b.release(m.ID, true)
			b.Queued++
		}
		return nil
	}); err != nil || !claimed {
		return err
	}
	return a.fleet.Start(ctx, r.Name, m.Member)
}

// undrained reports whether a machine that is being removed has joined the cluster since, or been put back to work.
func (a *Adapter) undrained(m *machine) bool {
	// One of unknown phase counts, or the first request that got through would shut it down.
	if m.node == nil || !providers.Ready(m.node) || doomed(m.node) || m.Phase != On && m.Phase != Unknown {
		return false
	}
	heldUp := m.stored.UsedAt != 0 && m.stored.age() > a.pace.Timeouts.shutdown()+drainLife
	return m.stored.Nodeless || heldUp && !cordoned(m.node)
}

// reprieve calls off the removal of a machine that may be running pods.
func (a *Adapter) reprieve(ctx context.Context, r *reading, m machine) error {
	if m.Goal == Stopping {
		if err := a.fleet.Start(ctx, r.Name, m.Member); err != nil {
			return err
		}
	}
	return a.pools[r.Name].ledger.update(ctx, func(b *book) error {
		if e := b.Machines[m.ID]; e == m.stored {
			e.Goal = Running
			b.Machines[m.ID] = e
		}
		return nil
	})
}

// bury confirms that a machine is gone, deletes its Node, and only then forgets it.
func (a *Adapter) bury(ctx context.Context, r *reading, m machine) error {
	if gone, err := a.fleet.Gone(ctx, r.Name, m.ID); err != nil || !gone {
		return err
	}
	// A host that someone else powered off will be back, and keeps its Node.
	if m.node != nil && (m.goal == Stopping || !r.Reusable || m.abandoned()) {
		// Infrastructure also says "not found" of what our user may no longer see.
		if m.goal != Stopping && providers.Ready(m.node) {
			return fmt.Errorf("it cannot be found, but its Node %s is Ready", m.node.Name)
		}
		if err := a.cluster.DeleteNode(ctx, m.node); err != nil {
			return err
		}
	}
	return a.pools[r.Name].ledger.update(ctx, func(b *book) error {
		if b.Machines[m.ID].Goal == m.goal {
			b.release(m.ID, r.Reusable)
		}
		return nil
	})
}
