package baremetal

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/fleet"
)

// racks is the fleet.Fleet of all configured hosts.
type racks struct {
	groups map[string]*group
	hosts  map[string]*host

	background context.Context
	cancel     context.CancelFunc
	probes     sync.WaitGroup
}

type group struct {
	GroupConfig
	hosts []*host
}

// Pools implements fleet.Fleet.
func (r *racks) Pools(ctx context.Context, names []string, busy map[string]bool) ([]fleet.Pool, error) {
	var probes []*probe
	for _, name := range names {
		probes = append(probes, r.refreshGroup(r.groups[name], busy)...)
	}
	if err := await(ctx, probes); err != nil {
		return nil, err
	}
	pools := make([]fleet.Pool, len(names))
	var failure error
	for i, name := range names {
		pools[i] = r.groups[name].pool()
		failure = cmp.Or(failure, pools[i].Err)
	}
	if failure != nil && !r.anyAnswers() {
		return nil, failure
	}
	return pools, nil
}

func (r *racks) anyAnswers() bool {
	for _, h := range r.hosts {
		if heard, _, _ := h.last(); heard.phase != fleet.Unknown {
			return true
		}
	}
	return false
}

func (g *group) pool() fleet.Pool {
	pool := fleet.Pool{Reusable: true, Scheme: scheme, Group: providers.Group{
		Name: g.Name, Min: g.Min, Max: g.most(), Declared: g.Declared, Labels: map[string]string{corev1.LabelOSStable: "linux"},
	}}
	answering, architectures := 0, map[string]bool{}
	for _, h := range g.hosts {
		heard, probing, err := h.last()
		pool.Members = append(pool.Members, fleet.Member{
			ID: h.id(), Phase: heard.phase, ReadAt: heard.at, Shape: heard.hardware.shape(), Maintenance: h.Maintenance,
			ProviderID: h.ProviderID, NodeName: h.nodeName(), UUID: heard.uuid,
		})
		switch {
		case h.Maintenance:
		case err != nil:
			pool.Warnings = append(pool.Warnings, fmt.Sprintf("%s is in an unknown state: %v", h.id(), err))
		case heard.phase == fleet.Unknown:
			pool.Working = true // its first answer is still to come
		default:
			answering, pool.Working = answering+1, pool.Working || probing
		}
		if heard.hardware.arch != "" {
			architectures[heard.hardware.arch] = true
		}
	}
	if len(architectures) == 0 {
		architectures["amd64"] = true
	}
	for arch := range architectures {
		if len(architectures) == 1 {
			pool.Labels[corev1.LabelArchStable] = arch
		}
	}
	switch {
	case answering > 0:
	case len(pool.Warnings) > 0:
		pool.Err = providers.Errorf(providers.ErrUnavailable, "no BMC of group %s can be read; %s", g.Name, pool.Warnings[0])
	case pool.Working:
		pool.Err = providers.Errorf(providers.ErrUnavailable, "no BMC of group %s has answered yet", g.Name)
	}
	return pool
}
