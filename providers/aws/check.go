package aws

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// Check implements providers.Checker.
func (p *Provider) Check(ctx context.Context) (findings []providers.Finding) {
	listed, err := p.list(ctx, nil)
	if err != nil {
		return []providers.Finding{{Fault: true, Message: err.Error()}}
	}
	var sample *asg
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		if a := listed[name]; p.owner.check(a) == nil {
			if sample = a; len(a.AvailabilityZones) > 1 && !a.suspended("AZRebalance") {
				findings = append(findings, providers.Finding{Message: fmt.Sprintf(
					"group %s spans %d zones with AZRebalance on, so AWS may terminate its nodes undrained; suspend that process, or use one group for each zone", name, len(a.AvailabilityZones))})
			}
		}
	}
	if sample == nil {
		return findings
	}
	return append(findings, p.checkPermissions(ctx, sample)...)
}

// checkPermissions sends requests that cannot take effect, since Auto Scaling has no dry
// run: each names a group or an instance that does not exist. AWS checks permission first.
func (p *Provider) checkPermissions(ctx context.Context, sample *asg) (findings []providers.Finding) {
	absent, noInstances := &asg{name: "outrigger-check-" + rand.Text()}, []string{"i-00000000000000000", "i-0000000000000000f"}
	terminate := func(a *asg) error { return p.Remove(ctx, a.name, noInstances) }
	_, resizeErr := p.autoscaling.SetDesiredCapacity(ctx, &autoscaling.SetDesiredCapacityInput{AutoScalingGroupName: &absent.name, DesiredCapacity: new(int32(0))})
	_, tagErr := p.autoscaling.CreateOrUpdateTags(ctx, &autoscaling.CreateOrUpdateTagsInput{Tags: []types.Tag{absent.tag(recordPrefix + "none")}})
	_, historyErr := p.lastLaunch(ctx, sample.name, sample.asOf)
	terminateErr := terminate(sample)
	// A policy that is limited to tagged groups refuses one that does not exist, whatever it grants.
	conditional := !errors.Is(terminateErr, providers.ErrDenied) && errors.Is(terminate(absent), providers.ErrDenied)

	const optional = "unfilled slots cannot be given up"
	for _, probe := range []struct {
		err         error
		conclusive  bool
		consequence string
	}{
		{translate("autoscaling:SetDesiredCapacity", resizeErr), !conditional, "no group can grow"},
		{terminateErr, true, "no node can be removed"},
		{historyErr, true, "failed launches go unnoticed"},
		{p.setProtection(ctx, sample, noInstances, true), true, optional},
		{p.deleteTags(ctx, sample, recordPrefix+"none"), true, optional},
		{translate("autoscaling:CreateOrUpdateTags", tagErr), !conditional, optional},
	} {
		if errors.Is(probe.err, providers.ErrDenied) && probe.conclusive {
			findings = append(findings, providers.Finding{Fault: probe.consequence != optional, Message: probe.consequence + ": " + probe.err.Error()})
		}
	}
	if conditional {
		findings = append(findings, providers.Finding{Message: "the role's policy is limited to certain groups, so SetDesiredCapacity and CreateOrUpdateTags cannot be tested without a change"})
	}
	return findings
}
