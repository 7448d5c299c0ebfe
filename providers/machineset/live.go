package machineset

import (
	"context"
	"errors"
	"slices"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// livePool is a pool that was read from the API server, and can be written.
type livePool struct {
	pool
	setAPI, childAPI *endpoint[set, *set]
	machineAPI       *endpoint[machine, *machine]
}

// open reads a group's set, and not yet its Machines, for a write.
func (p *Provider) open(ctx context.Context, group string) (*livePool, error) {
	pools, _, err := p.survey(ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(pools, func(p *pool) bool { return p.set.id() == group })
	switch {
	case i < 0:
		return nil, providers.Errorf(providers.ErrNotFound, "there is no set %q with bounds", group)
	case errors.Is(pools[i].err, providers.ErrForeign):
		return nil, providers.Errorf(providers.ErrRefused, "%v", pools[i].err)
	}
	return pools[i].readSet(ctx)
}

func (p *pool) readSet(ctx context.Context) (*livePool, error) {
	counts := p.scope.sets
	if p.isDeployment {
		counts = p.deployments
	}
	setAPI, setErr := counts.live()
	childAPI, childErr := p.scope.sets.live()
	machineAPI, machineErr := p.machines.live()
	if err := errors.Join(setErr, childErr, machineErr); err != nil {
		return nil, err
	}
	current, err := setAPI.get(ctx, p.set.Namespace, p.set.Name)
	if err != nil {
		return nil, err
	}
	if current.UID != p.set.UID {
		return nil, providers.Errorf(providers.ErrConflict, "%s has been replaced", p.set.id())
	}
	live := &livePool{pool{scope: p.scope, set: current, sets: []*set{current}, isDeployment: p.isDeployment, bounds: p.bounds}, setAPI, childAPI, machineAPI}
	if err := live.unmanaged(); err != nil {
		return nil, providers.Errorf(providers.ErrRefused, "%v", err)
	}
	return live, nil
}

// readMachines comes after readSet, so a write that finds the set unchanged knows that they were read under that count.
func (l *livePool) readMachines(ctx context.Context, since freshness) error {
	selector, err := l.selector()
	if err != nil {
		return err
	}
	if l.isDeployment {
		if l.sets, err = l.childAPI.list(ctx, l.set.Namespace, selector.String(), latest); err != nil {
			return err
		}
		l.sets = slices.DeleteFunc(l.sets, func(child *set) bool { return child.controller() != l.set.UID })
	}
	machines, err := l.machineAPI.list(ctx, l.set.Namespace, selector.String(), since)
	if err != nil {
		return err
	}
	return l.fill(groupByController(machines))
}

func (l *livePool) reread(ctx context.Context, since freshness) (*livePool, error) {
	next, err := l.readSet(ctx)
	if err != nil {
		return nil, err
	}
	return next, next.readMachines(ctx, since)
}

func (l *livePool) writeSet(ctx context.Context, c change) error {
	_, err := l.setAPI.patch(ctx, l.set, c)
	return err
}
