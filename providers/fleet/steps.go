package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/outrigger-autoscaler/outrigger/internal/pause"
	"github.com/outrigger-autoscaler/outrigger/providers"
)

const (
	// A removal that is this far past its shutdown time has been held up, and its drain may have been undone.
	drainLife = 10 * time.Minute
	// forgetBeat, for each full hundred of a pool's machines, is the time between the writes that forget its buried ones.
	forgetBeat = 100 * time.Millisecond
)

var errVanished = &providers.Failure{Code: "CreateFailed", Message: "the machine vanished while it was being made, as it does when its disks cannot be copied"}

// errBuried ends the step of a machine that needs only to be forgotten.
var errBuried = errors.New("buried")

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
	return m.stored.Nodeless || a.heldUp(m) && !cordoned(m.node)
}

func (a *Adapter) heldUp(m *machine) bool {
	return m.stored.UsedAt != 0 && m.stored.age() > a.pace.Timeouts.shutdown()+drainLife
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

// bury confirms that a machine is gone, and deletes its Node. Only then may it be forgotten.
func (a *Adapter) bury(ctx context.Context, r *reading, m machine) error {
	if gone, err := a.fleet.Gone(ctx, r.Name, m.ID); err != nil || !gone {
		return err
	}
	// A host that joined after it was given up is kept, but may have begun to shut down by then.
	removed := m.goal == Stopping || r.Reusable && m.stored.Nodeless && !a.heldUp(&m)
	// A host that someone else powered off will be back, and keeps its Node.
	if m.node != nil && (removed || !r.Reusable || m.abandoned()) {
		// Infrastructure also says "not found" of what our user may no longer see.
		if !removed && providers.Ready(m.node) {
			return fmt.Errorf("it cannot be found, but its Node %s is Ready", m.node.Name)
		}
		if err := a.cluster.DeleteNode(ctx, m.node); err != nil {
			return err
		}
	}
	return errBuried
}

// forget releases a buried machine. It waits for a beat that it shares with others, and that is slower
// for a larger book, so that emptying a pool writes bytes in proportion to its size and not to the square.
func (p *pool) forget(ctx context.Context, r *reading, id string, goal Goal) error {
	beat := time.Duration(len(r.machines)/100) * forgetBeat
	pause.For(ctx, time.Until(time.Now().Truncate(beat).Add(beat)))
	return p.ledger.update(ctx, func(b *book) error {
		if b.Machines[id].Goal == goal {
			b.release(id, r.Reusable)
		}
		return nil
	})
}
