// Package aws is the back end for EC2 Auto Scaling groups.
package aws

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"golang.org/x/sync/errgroup"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// parallelCalls is gentle, because an account's Auto Scaling calls share one rate limit.
const parallelCalls = 8

// GPUs is the label that the stock provider's users put on their GPU nodes, and its known values.
var GPUs = providers.GPUs{
	Label: "k8s.amazonaws.com/accelerator",
	Types: []string{"nvidia-tesla-k80", "nvidia-tesla-p100", "nvidia-tesla-v100", "nvidia-tesla-t4", "nvidia-tesla-a100", "nvidia-a10g", "nvidia-l4", "nvidia-l40s"},
}

// Provider scales the groups of one account and region.
type Provider struct {
	autoscaling *autoscaling.Client
	ec2         *ec2.Client
	eks         *eks.Client
	region      string
	selectors   []Selector
	named       map[string]GroupConfig
	owner       *ownership

	launches   memo[launchRef, launch]
	images     memo[string, image]
	matches    memo[demand, []string]
	types      memo[string, ec2types.InstanceTypeInfo]
	nodegroups memo[nodegroupRef, nodegroup]

	mu        sync.Mutex
	histories map[string]*history
}

// Groups implements providers.Provider.
func (p *Provider) Groups(ctx context.Context, only ...string) ([]providers.Group, error) {
	full := len(only) == 0
	listed, err := p.list(ctx, only)
	if err != nil {
		return nil, err
	}
	if full {
		p.owner.survey(listed)
		p.forgetAllBut(listed)
	}
	var groups []providers.Group
	var ours []*asg
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		if err := p.owner.check(listed[name]); err != nil {
			groups = append(groups, providers.Group{Name: name, Err: err})
		} else {
			ours = append(ours, listed[name])
		}
	}
	for name, settings := range p.named {
		if listed[name] == nil && (full || slices.Contains(only, name)) {
			missing := providers.Errorf(providers.ErrNotFound, "there is no Auto Scaling group %q in %s", name, p.region)
			groups = append(groups, providers.Group{Name: name, Declared: settings.Declared, Err: missing})
		}
	}

	var lookups sync.WaitGroup
	var known catalogue
	var nodegroups map[nodegroupRef]result[nodegroup]
	lookups.Go(func() { known = p.lookUpCatalogue(ctx, ours, full) })
	lookups.Go(func() { nodegroups = p.lookUpNodegroups(ctx, ours, full) })
	translated := make([]providers.Group, len(ours))
	inParallel(len(ours), func(i int) {
		translated[i] = ours[i].group(p.named[ours[i].name])
		p.explainUnfilled(ctx, ours[i], &translated[i])
		translated[i].Unsettled = p.mayLift(ours[i])
	})
	lookups.Wait()
	for i, a := range ours {
		group := &translated[i]
		declareFromTags(group, a.tags)
		if ref, managed := a.nodegroup(); managed {
			declareFromNodegroup(group, nodegroups[ref])
		}
		group.Declared = group.Declared.With(p.named[a.name].Declared)
		known.describeNodes(group, a, p.region)
	}
	return append(groups, translated...), nil
}

func inParallel(count int, work func(i int)) {
	var workers errgroup.Group
	workers.SetLimit(parallelCalls)
	for i := range count {
		workers.Go(func() error { work(i); return nil })
	}
	_ = workers.Wait() // no worker returns an error
}
