package machineset

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"

	"github.com/outrigger-autoscaler/outrigger/internal/pause"
	"github.com/outrigger-autoscaler/outrigger/providers"
)

// These annotations are stored formats.
const (
	// markedKey is on a Machine whose mark is ours. Its value differs for each marking,
	// and ends with nodelessSuffix if the Machine had no Node then, and so was not drained.
	markedKey      = "outrigger/marked-v1"
	nodelessSuffix = " nodeless"
	// removingKey is on a set: the UIDs, between spaces, of the Machines that its count has been lowered for.
	removingKey = "outrigger/removing-v1"
	// undoneKey is on a set. Its value changes before marks are taken back.
	undoneKey = "outrigger/undone-v1"
)

const (
	// markLead is for the controller, which learns of Machines and of sets
	// through separate watches, and must see the marks before the count.
	markLead       = 100 * time.Millisecond
	parallelWrites = 16
)

// removal marks Machines, and then lowers the count. That second write also
// records whom it is for, so a mark is known either to be paid for or not.
type removal struct {
	// victims are as they were read before the marking.
	victims []*machine
	// count may be more than the victims, by slots that have no Machine.
	count     int
	slotsOnly bool
}

var errMoved = providers.Errorf(providers.ErrConflict, "a Machine has come up or begun to leave since the group was read")

func (r removal) run(ctx context.Context, first *livePool) error {
	_, err := r.check(first)
	marked, since := err == nil, latest
	if marked {
		if since, err = first.setMarks(ctx, r.victims, true); err == nil {
			err = r.commit(ctx, first, since)
		}
	}
	if err != nil && (marked || len(first.abandoned()) > 0) {
		// A mark left standing would claim someone else's scale-down. If this fails too, Settle takes over.
		if live, readErr := first.reread(ctx, since); readErr == nil {
			_ = live.undo(ctx)
		}
	}
	return err
}

// check gives the victims that are still there, if lowering the count for all of them is safe.
func (r removal) check(l *livePool) ([]*machine, error) {
	ids, isSlot := map[types.UID]string{}, l.isSlot()
	for _, m := range r.victims {
		ids[m.UID] = m.id()
	}
	present := l.where(func(m *machine) bool { return ids[m.UID] != "" && m.DeletionTimestamp == nil })
	if slices.ContainsFunc(present, func(m *machine) bool { return m.id() != ids[m.UID] || l.leaving(m) || r.slotsOnly && !isSlot(m) }) {
		return nil, errMoved
	}
	// The controller cannot tell our marks from those of the removal before, and
	// may have taken these victims in place of those. They then go in place of these.
	if taken := len(r.victims) - len(present); taken > 0 && (taken > len(l.awaited()) || len(l.staying()) > l.set.replicas()-taken) {
		return nil, errMoved
	}
	if l.set.replicas()-r.count < l.bounds.min {
		return nil, providers.Errorf(providers.ErrConflict, "the count has fallen to %d since the group was read", l.set.replicas())
	}
	return present, l.checkCertain(present, func(m *machine) bool { return r.slotsOnly && isSlot(m) })
}

// commit checks everything again, now that the marks stand, and lowers the count.
func (r removal) commit(ctx context.Context, first *livePool, since freshness) error {
	pause.For(ctx, markLead) // if ctx has ended, the read says so
	for attempt := 1; ; attempt++ {
		live, err := first.reread(ctx, since)
		if err != nil {
			return err
		}
		if err := live.checkCount(first.set.replicas()); err != nil {
			return err
		}
		victims, err := r.check(live)
		if err != nil {
			return err
		}
		if live.set.Annotations[undoneKey] != first.set.Annotations[undoneKey] || slices.ContainsFunc(victims, func(m *machine) bool { return !live.markedByUs(m) }) {
			return providers.Errorf(providers.ErrConflict, "the Machines' marks have been taken back")
		}
		err = live.writeSet(ctx, change{
			replicas:    new(live.set.replicas() - r.count),
			annotations: map[string]*string{removingKey: record(append(live.awaited(), victims...))},
		})
		if !errors.Is(err, providers.ErrConflict) || attempt == maxAttempts {
			return err
		}
	}
}

func record(machines []*machine) *string {
	if len(machines) == 0 {
		return nil
	}
	var uids []string
	for _, m := range machines {
		uids = append(uids, string(m.UID))
	}
	return new(strings.Join(uids, " "))
}

func (p *pool) markedByUs(m *machine) bool { return m.annotated(markedKey) && p.api.mark(m) != "" }

// setMarks puts our marks on the Machines, or takes them off. It tries every one,
// whatever becomes of the others, and says how fresh a listing must be to show them.
func (l *livePool) setMarks(ctx context.Context, machines []*machine, on bool) (freshness, error) {
	versions := make([]string, len(machines))
	var writes errgroup.Group
	writes.SetLimit(parallelWrites)
	for i, m := range machines {
		var ours, mark *string
		if on {
			ours, mark = new(m.ResourceVersion), new(time.Now().UTC().Format(time.RFC3339))
			if m.node() == "" {
				*ours += nodelessSuffix
			}
		}
		annotations := map[string]*string{markedKey: ours}
		for _, key := range l.api.marks {
			annotations[key] = mark
		}
		writes.Go(func() (err error) {
			versions[i], err = l.machineAPI.patch(ctx, m, change{annotations: annotations})
			return err
		})
	}
	if err := writes.Wait(); err != nil || len(versions) == 0 {
		return latest, err
	}
	// The versions of one resource are decimal numbers that only grow.
	return freshness(slices.MaxFunc(versions, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })), nil
}
