package remote

import (
	"context"
	"fmt"
	"slices"
	"time"

	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
)

const (
	// maxLag is how long a write may take to show: providers commonly refresh their caches once a minute.
	maxLag = 75 * time.Second
	// deletedLife is how long a machine that the provider agreed to delete counts as Deleting, whatever it is listed as.
	deletedLife = 10 * time.Minute
)

// take waits for the group's turn.
func (p *poller) take(ctx context.Context, id string) (*polledGroup, error) {
	g := p.group(id)
	if g == nil {
		return nil, fmt.Errorf("%w: it is gone", ErrChanged)
	}
	select {
	case g.turn <- struct{}{}:
		return g, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// release publishes the group's reading and gives up its turn. Only a full listing ends an outage.
func (p *poller) release(g *polledGroup) {
	p.listing.Lock()
	defer p.listing.Unlock()
	p.update(func() {
		if p.source == source(p) {
			p.heard.take(p.report())
		}
	})
	<-g.turn
}

func (p *poller) write(ctx context.Context, w *write) (inDoubt bool, err error) {
	g, err := p.take(ctx, w.group)
	if err != nil {
		return false, err
	}
	defer p.release(g)
	before, err := p.read(ctx, g)
	switch delta := int32(w.to - w.from); {
	case err != nil:
		return false, fmt.Errorf("reading the group before the write: %w", err)
	case w.victims != nil:
		w.from, w.to = before.Target, before.Target-len(w.victims)
		if err = p.deleteNodes(ctx, w); err == nil {
			for _, victim := range w.victims {
				g.deleted[victim.ProviderID] = time.Now()
			}
		}
	case before.Target != w.from:
		return false, fmt.Errorf("%w: the target is %d, not the expected %d", ErrChanged, before.Target, w.from)
	case delta == 0:
		return false, nil
	case delta > 0:
		_, err = p.stock.NodeGroupIncreaseSize(ctx, &pb.NodeGroupIncreaseSizeRequest{Id: w.group, Delta: delta})
	default:
		_, err = p.stock.NodeGroupDecreaseTargetSize(ctx, &pb.NodeGroupDecreaseTargetSizeRequest{Id: w.group, Delta: delta})
	}
	if err != nil {
		return !refused(err), err
	}
	after, err := p.read(ctx, g)
	return err != nil || !w.shownBy(after), nil
}

func (p *poller) settle(ctx context.Context, w *write) bool {
	overdue := time.Since(w.endedAt) >= maxLag
	g, err := p.take(ctx, w.group)
	if err != nil {
		return overdue
	}
	defer p.release(g)
	now, err := p.read(ctx, g)
	return err == nil && (overdue || w.shownBy(now))
}

// shownBy reports whether the reading has the whole write in it. A provider may add machines one by one.
func (w *write) shownBy(r reading) bool {
	if w.to > w.from {
		return r.Target >= w.to
	}
	return r.Target <= w.to || w.victims != nil && !slices.ContainsFunc(r.Machines, func(machine Machine) bool {
		return slices.ContainsFunc(w.victims, func(victim Victim) bool { return victim.ProviderID == machine.ProviderID })
	})
}

// markDeleted corrects a provider that lists machines as running until they are gone. One that has gone may come back.
func (g *polledGroup) markDeleted(machines []Machine) {
	stillListed := map[string]time.Time{}
	for i, machine := range machines {
		if at, deleted := g.deleted[machine.ProviderID]; deleted && time.Since(at) < deletedLife {
			machines[i].Deleting, stillListed[machine.ProviderID] = true, at
		}
	}
	g.deleted = stillListed
}
