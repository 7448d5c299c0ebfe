package core

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/outrigger-autoscaler/outrigger/core/drain"
	"github.com/outrigger-autoscaler/outrigger/core/plan"
	"github.com/outrigger-autoscaler/outrigger/core/remote"
)

const (
	// undoTimeout bounds the restoring of a Node, which is done even while shutting down.
	undoTimeout = 10 * time.Second
	// newsTimeout bounds the wait for a watch to tell of our own write.
	newsTimeout = 10 * time.Second
)

// shrink carries out what the plan says of removals: those under way, new ones, and those that were cut short.
func (l *loop) shrink(ctx context.Context, drainer drain.Drainer) {
	for name, reason := range l.plan.CalledOff {
		l.callOff[name](errors.New(reason))
	}
	for _, approval := range l.drained {
		close(approval)
	}
	l.drained = nil

	together := map[plan.GroupKey][]plan.Removal{}
	for _, removal := range l.plan.Removals {
		if removal.Together {
			together[removal.Group] = append(together[removal.Group], removal)
		} else {
			l.remove(ctx, drainer, removal)
		}
	}
	for _, removals := range together {
		l.remove(ctx, drainer, removals...)
	}
	for _, node := range l.plan.Restores {
		if !l.restoring[node.Name] {
			l.restoring[node.Name] = true
			l.start(ctx, func() error { return drainer.Restore(ctx, node) }, func(err error) {
				delete(l.restoring, node.Name)
				l.memory.Restored(node.UID)
				l.reporter.Restored(node, err)
			})
		}
	}
}

// remove drains Nodes of one group and deletes their machines, all or none.
func (l *loop) remove(ctx context.Context, drainer drain.Drainer, removals ...plan.Removal) {
	key := removals[0].Group
	draining, callOff := context.WithCancelCause(ctx)
	var victims []remote.Victim
	for _, removal := range removals {
		name := removal.Victim.Node.Name
		l.leaving[name], l.callOff[name], victims = removal, callOff, append(victims, removal.Victim)
		l.reporter.Removing(removal)
	}
	l.start(ctx, func() error {
		defer callOff(nil)
		err := l.drain(draining, drainer, removals)
		if err == nil {
			// After most failed deletes the machine may be going all the same. The planner restores the Node once it is seen not to be.
			if err = l.provider(key).Delete(ctx, key.ID, victims); !errors.Is(err, remote.ErrChanged) {
				return err
			}
		}
		undoing, cancel := context.WithTimeout(context.WithoutCancel(ctx), undoTimeout)
		defer cancel()
		for _, victim := range victims {
			err = errors.Join(err, drainer.Restore(undoing, victim.Node))
		}
		return err
	}, func(err error) {
		for _, removal := range removals {
			delete(l.leaving, removal.Victim.Node.Name)
			delete(l.callOff, removal.Victim.Node.Name)
			l.memory.Shrank(removal, err, time.Now())
			l.reporter.Removed(removal, err)
		}
	})
}

// drain empties the Nodes, and then waits for one more plan, which may yet call the removal off.
func (l *loop) drain(ctx context.Context, drainer drain.Drainer, removals []plan.Removal) error {
	drains, draining := errgroup.WithContext(ctx)
	for _, removal := range removals {
		drains.Go(func() error { return drainer.Drain(draining, removal, l.reporter.Evicted) })
	}
	if err := drains.Wait(); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	// A watch can stall without an error. Ours have not if they tell of the taints, and of every bound volume.
	if wait.PollUntilContextTimeout(ctx, gatherTime, newsTimeout, true, func(ctx context.Context) (bool, error) {
		return !slices.ContainsFunc(removals, func(removal plan.Removal) bool {
			heard := l.cluster.Node(removal.Victim.Node.Name)
			return heard != nil && !plan.HasDeletionTaint(heard)
		}) && l.cluster.NoOtherVolumes(ctx) == nil, nil
	}) != nil {
		return cmp.Or(context.Cause(ctx), errors.New("the watch of the cluster has stalled, so the plan may be out of date"))
	}
	approval := make(chan struct{})
	select {
	case l.results <- func() { l.drained = append(l.drained, approval) }:
	case <-ctx.Done():
	}
	select {
	case <-approval:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
