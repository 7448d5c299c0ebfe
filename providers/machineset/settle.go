package machineset

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// abandoned is the Machines that we marked without lowering the count.
func (p *pool) abandoned() []*machine {
	return p.where(func(m *machine) bool { return m.annotated(markedKey) && !p.leaving(m) })
}

// awaited is the Machines that the count was lowered for, and that the controller
// has yet to delete. One whose mark has been taken off by hand is let be.
func (p *pool) awaited() []*machine {
	return p.where(func(m *machine) bool { return p.removing[m.UID] && m.DeletionTimestamp == nil && p.markedByUs(m) })
}

// overdue is the awaited Machines that the controller will never delete, since
// the count rose again before it looked, or was not filled in the first place.
//
// Until the controller has seen the present count it would replace a deleted
// Machine, and then take one of its own choice.
func (p *pool) overdue() []*machine {
	wanted := 0
	for _, s := range p.sets {
		wanted += s.replicas()
	}
	behind := func(s *set) bool { return s.Status.ObservedGeneration < s.Generation }
	present := p.where(func(m *machine) bool { return m.DeletionTimestamp == nil })
	if behind(p.set) || slices.ContainsFunc(p.sets, behind) || wanted != p.set.replicas() || len(present) > wanted || p.rollingOut() {
		return nil
	}
	return p.awaited()
}

// mayRunPods reports whether a marked Machine has joined the cluster since, or could at any
// moment. Its nodeRef comes later than its Node, and OpenShift does not drain without one.
func (m *machine) mayRunPods() bool {
	if m.node() != "" {
		return strings.HasSuffix(m.Annotations[markedKey], nodelessSuffix)
	}
	return (m.Spec.ProviderID != "" || m.provisioned()) && !m.failedForGood()
}

// recordIsStale reports whether the set's record names a Machine that is staying after all, or none that still exists.
func (p *pool) recordIsStale() bool {
	recorded := p.where(func(m *machine) bool { return p.removing[m.UID] })
	return len(recorded) == 0 || slices.ContainsFunc(recorded, func(m *machine) bool { return m.DeletionTimestamp == nil && !p.markedByUs(m) })
}

func (p *pool) unsettled() bool {
	return len(p.abandoned()) > 0 || len(p.removing) > 0 && (p.recordIsStale() || len(p.overdue()) > 0)
}

// Settle implements providers.Provider. A removal that lowered the count is finished, and any other undone.
// An overdue Machine that may run pods is kept, since the count has room for it.
func (p *Provider) Settle(ctx context.Context, group string) error {
	live, err := p.open(ctx, group)
	if err == nil {
		// An older listing could lack a mark, and so have its Machine struck from the record.
		err = live.readMachines(ctx, latest)
	}
	switch {
	case err != nil:
	case len(live.abandoned()) > 0:
		err = live.undo(ctx)
	case len(live.removing) > 0 && live.recordIsStale():
		err = live.writeSet(ctx, change{annotations: map[string]*string{removingKey: record(live.awaited())}})
	case slices.ContainsFunc(live.overdue(), (*machine).mayRunPods):
		// Struck from the record, it is abandoned, and the next turn takes its mark off.
		err = live.writeSet(ctx, change{annotations: map[string]*string{removingKey: record(slices.DeleteFunc(live.overdue(), (*machine).mayRunPods))}})
	default:
		for _, m := range live.overdue() {
			if err = live.machineAPI.delete(ctx, m); err != nil {
				break
			}
		}
	}
	if errors.Is(err, providers.ErrConflict) {
		return nil // the next reading says what is left to do
	}
	return err
}

// undo takes back the abandoned marks. It first writes to the set, so that a
// lower count that is still on its way, from any process, can no longer land.
func (l *livePool) undo(ctx context.Context) error {
	abandoned := l.abandoned()
	if len(abandoned) == 0 {
		return nil
	}
	err := l.writeSet(ctx, change{annotations: map[string]*string{undoneKey: &l.set.ResourceVersion}})
	// If we may not write to the set, no such count can land either.
	if err != nil && !errors.Is(err, providers.ErrDenied) {
		return err
	}
	_, err = l.setMarks(ctx, abandoned, false)
	return err
}
