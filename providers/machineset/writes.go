package machineset

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// maxAttempts allows for the controller, whose every status update changes the set's resourceVersion.
const maxAttempts = 5

// Resize implements providers.Provider.
func (p *Provider) Resize(ctx context.Context, group string, from, to int) error {
	live, err := p.open(ctx, group)
	if err != nil {
		return err
	}
	if err := live.checkCount(from); err != nil {
		return err
	}
	if to < from {
		return live.giveUpSlots(ctx, from-to)
	}
	for attempt := 1; ; attempt++ {
		err := live.writeSet(ctx, change{replicas: &to})
		if !errors.Is(err, providers.ErrConflict) || attempt == maxAttempts {
			return err
		}
		if live, err = live.readSet(ctx); err != nil {
			return err
		}
		if err := live.checkCount(from); err != nil {
			return err
		}
	}
}

func (p *pool) checkCount(want int) error {
	if count := p.set.replicas(); count != want {
		return providers.Errorf(providers.ErrConflict, "the count has changed from %d to %d", want, count)
	}
	return nil
}

// giveUpSlots removes Machines that have no instance. Left to itself, the controller might take a running one.
func (l *livePool) giveUpSlots(ctx context.Context, count int) error {
	if err := l.readMachines(ctx, recent); err != nil {
		return err
	}
	isSlot, staying := l.isSlot(), l.staying()
	slots := slices.DeleteFunc(slices.Clone(staying), func(m *machine) bool { return !isSlot(m) })
	switch filled := len(staying) - len(slots); {
	case count > l.set.replicas()-filled:
		return providers.Errorf(providers.ErrConflict, "a slot has just been filled")
	case count > len(slots) && filled > 0:
		return providers.Errorf(providers.ErrRefused, "the controller has yet to create the slots' Machines; if it did so now, it would choose which Machines go")
	}
	slices.SortStableFunc(slots, func(a, b *machine) int {
		switch {
		case a.errored() == b.errored():
			return b.CreationTimestamp.Compare(a.CreationTimestamp.Time)
		case a.errored():
			return -1
		}
		return 1
	})
	return removal{victims: slots[:min(count, len(slots))], count: count, slotsOnly: true}.run(ctx, l)
}

// Remove implements providers.Provider.
func (p *Provider) Remove(ctx context.Context, group string, machines []string) error {
	live, err := p.open(ctx, group)
	if err != nil {
		return err
	}
	if err := live.readMachines(ctx, recent); err != nil {
		return err
	}
	named := sets.New(machines...)
	victims := live.where(func(m *machine) bool { return !live.leaving(m) && named.Has(m.id()) })
	if len(victims) < len(machines) {
		return errMoved
	}
	return removal{victims: victims, count: len(victims)}.run(ctx, live)
}
