package core

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/core/drain"
	"github.com/outrigger-autoscaler/outrigger/core/observe"
	"github.com/outrigger-autoscaler/outrigger/core/plan"
	"github.com/outrigger-autoscaler/outrigger/core/remote"
	"github.com/outrigger-autoscaler/outrigger/core/settings"
)

// act begins all that the plan asks for, and waits for none of it.
func (l *loop) act(ctx context.Context, given *settings.Settings, nodes []*corev1.Node, loadErr error) {
	// What is about to be owed is written down first, or a restart could pass a limit.
	err := loadErr
	if err == nil {
		err = l.targets.save(ctx, l.Client, given.Namespace, l.plan.Owed)
	}
	if err != nil {
		l.plan.Problems, l.basis = append(l.plan.Problems, err.Error()), basis{}
		if hasMaximum(given.Limits) {
			l.plan.Orders = nil
		}
	}
	for _, order := range l.plan.Orders {
		l.order(ctx, order, given)
	}
	noOtherNodes := sync.OnceValue(func() error { return observe.NoOtherNodes(ctx, l.Client, nodes) })
	for _, cleanup := range l.plan.Cleanups {
		l.cleanUp(ctx, cleanup, noOtherNodes)
	}
	l.shrink(ctx, drain.Drainer{Client: l.Client, Settings: given})
}

func hasMaximum(limits settings.Limits) bool {
	unlimited := settings.Default().Limits
	return limits.MaxNodes > 0 || limits.Cores.Max < unlimited.Cores.Max || limits.Memory.Max < unlimited.Memory.Max || len(limits.GPUs) > 0
}

// start runs work in the background, and then done on the loop's goroutine.
func (l *loop) start(ctx context.Context, work func() error, done func(error)) {
	l.tasks.Go(func() {
		err := work()
		select {
		case l.results <- func() { done(err) }:
		case <-ctx.Done():
		}
	})
}

func (l *loop) provider(key plan.GroupKey) remote.Provider {
	return l.Providers[slices.IndexFunc(l.Providers, func(p remote.Provider) bool { return p.Name() == key.Provider })]
}

func (l *loop) order(ctx context.Context, order plan.Order, given *settings.Settings) {
	key := order.Group
	l.writing[key] = order.To
	l.start(ctx, func() error { return l.provider(key).Resize(ctx, key.ID, order.From, order.To) }, func(err error) {
		delete(l.writing, key)
		switch {
		case err == nil:
			l.memory.Grew(key, time.Now())
			l.reporter.Ordered(order)
		case !errors.Is(err, remote.ErrChanged):
			l.reporter.BackedOff(l.memory.BackOff(key, remote.Failure{Code: "ResizeFailed", Message: err.Error()}, given.ScaleUp, time.Now()))
		}
	})
}

func (l *loop) cleanUp(ctx context.Context, cleanup plan.Cleanup, noOtherNodes func() error) {
	key := cleanup.Group
	l.writing[key] = cleanup.To
	l.start(ctx, func() error {
		if len(cleanup.Victims) == 0 {
			return l.provider(key).Resize(ctx, key.ID, cleanup.From, cleanup.To)
		}
		// These machines are deleted undrained, on no other evidence than that they have no Node.
		if slices.ContainsFunc(cleanup.Victims, func(victim remote.Victim) bool { return victim.Reason == remote.Unregistered }) {
			if err := noOtherNodes(); err != nil {
				return err
			}
		}
		return l.provider(key).Delete(ctx, key.ID, cleanup.Victims)
	}, func(err error) {
		if delete(l.writing, key); err != nil {
			l.memory.CleanupFailed(key, time.Now())
		}
		l.reporter.CleanedUp(cleanup, err)
	})
}
