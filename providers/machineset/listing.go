package machineset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// Groups implements providers.Provider. It answers from the watches.
func (p *Provider) Groups(ctx context.Context, only ...string) ([]providers.Group, error) {
	pools, unreadable, err := p.survey(ctx)
	if err != nil {
		return nil, err
	}
	var groups []providers.Group
	if len(only) == 0 {
		groups = unreadable
	}
	machines := map[*scope]byController{}
	for _, pool := range pools {
		if len(only) > 0 && !slices.Contains(only, pool.set.id()) {
			continue
		}
		group := providers.Group{Name: pool.set.id(), Min: pool.bounds.min, Max: pool.bounds.max, Target: pool.set.replicas(), Err: pool.err}
		if !errors.Is(pool.err, providers.ErrForeign) {
			if machines[pool.scope] == nil {
				machines[pool.scope] = groupByController(pool.machines.all())
			}
			group.Err = cmp.Or(group.Err, pool.fill(machines[pool.scope]))
			pool.report(&group, p.predict(ctx, pool, &group))
		}
		groups = append(groups, group)
	}
	return groups, nil
}

// survey finds the sets that have bounds, and says which of them cannot be served.
// The scopes that we have never been allowed to read come as groups that are not offered.
func (p *Provider) survey(ctx context.Context) (pools []*pool, unreadable []providers.Group, err error) {
	var all []*pool
	var fault error
	readable := false
	for _, s := range p.scopes {
		state := s.health(ctx)
		fault, readable = cmp.Or(fault, state.err), readable || state.served && state.err == nil
		switch {
		case state.served:
			found := s.pools()
			all, pools = append(all, found...), append(pools, s.bounded(found, state.err)...)
		case errors.Is(state.err, providers.ErrDenied):
			unreadable = append(unreadable, providers.Group{Name: s.String(), Err: notOffered("%v", state.err)})
		case state.err != nil:
			return nil, nil, providers.Errorf(providers.ErrUnavailable, "%v", state.err)
		}
	}
	switch {
	case !readable && fault == nil:
		return nil, nil, providers.Errorf(providers.ErrUnavailable, "the cluster has no MachineSets and Machines of %s or %s; if they are in a management cluster, name it in machineset.kubeconfig", openShift.group, clusterAPI.group)
	case !readable && errors.Is(fault, providers.ErrDenied):
		return nil, nil, fault
	case !readable:
		return nil, nil, providers.Errorf(providers.ErrUnavailable, "%v", fault)
	}
	if err := p.owner.disown(ctx, p.watches, pools, all); err != nil {
		return nil, nil, err
	}
	return oneForEachID(pools), unreadable, nil
}

// bounded keeps the pools that are meant to be groups. If stale is set, the scope's watches are failing.
func (s *scope) bounded(pools []*pool, stale error) (kept []*pool) {
	autoscalers := s.autoscalersBySet()
	for _, p := range pools {
		if p.bounds, p.err = p.readBounds(autoscalers[p.set.id()]); errors.Is(p.err, errNoBounds) {
			continue
		}
		if p.err = cmp.Or(p.unmanaged(), p.err); p.err == nil && stale != nil {
			p.err = providers.Errorf(providers.ErrUnavailable, "%v", stale)
		}
		kept = append(kept, p)
	}
	return kept
}

// oneForEachID sorts the pools. Where objects of two kinds could be served under one id, it keeps one, frozen.
func oneForEachID(pools []*pool) (kept []*pool) {
	slices.SortFunc(pools, func(a, b *pool) int {
		return cmp.Or(cmp.Compare(a.set.Namespace, b.set.Namespace), cmp.Compare(a.set.Name, b.set.Name), cmp.Compare(a.set.UID, b.set.UID))
	})
	for _, p := range pools {
		switch last := len(kept) - 1; {
		case last < 0 || kept[last].set.Name != p.set.Name || kept[last].set.Namespace != p.set.Namespace:
			kept = append(kept, p)
		case errors.Is(kept[last].err, providers.ErrForeign):
			kept[last] = p
		case !errors.Is(p.err, providers.ErrForeign):
			kept[last].err = fmt.Errorf("two objects of different kinds are named %s; take the bounds off one", p.set.id())
		}
	}
	return kept
}

func notOffered(format string, args ...any) error {
	return providers.Errorf(providers.ErrForeign, format, args...)
}
