package fleet

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

const (
	stepTimeout = time.Minute
	// powerOnLag is how long a BMC may go on saying Off after it has taken a power-on.
	powerOnLag = 30 * time.Second
)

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
	case <-a.background.Done():
		return
	}
	ctx, cancel := context.WithTimeout(a.background, stepTimeout)
	defer cancel()
	var wanted bool
	a.change(func() { wanted = known.goal == before.goal })
	var err error
	if wanted {
		err = next(ctx)
	}
	<-a.stepSlots
	switch {
	case errors.Is(err, providers.ErrForeign):
		err = p.ledger.update(ctx, func(b *book) error { b.release(id, r.Reusable); return nil })
	case errors.Is(err, errBuried):
		err = p.forget(ctx, r, id, before.goal)
	}
	a.change(func() {
		// What the machine has moved on from says nothing of its next step.
		if known.stepping = false; known.goal == before.goal && (known.phase == before.phase || err != nil) {
			known.finishStep(err, time.Now())
		}
	})
}
