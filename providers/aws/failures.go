package aws

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

const (
	// lookBackAtStart is how old a failure may be for slots that were unfilled before we first looked.
	lookBackAtStart  = 2 * time.Minute
	maxActivityPages = 3
)

// capacityFailures are matched in lower case. AWS gives a reason only as free text.
var capacityFailures = []struct {
	code      string
	fragments []string
}{
	{"InsufficientInstanceCapacity", []string{"do not have sufficient", "insufficientinstancecapacity", "insufficient capacity", "unfulfillablecapacity", "reservationcapacityexceeded"}},
	{"NoSpotCapacity", []string{"no spot capacity", "capacity-not-available", "spotmaxpricetoolow", "lower than the minimum required spot"}},
	{"QuotaExceeded", []string{"more vcpu capacity", "are already running", "vcpulimitexceeded", "instancelimitexceeded", "maxspotinstancecountexceeded", "max spot instance count"}},
	{"InsufficientFreeAddressesInSubnet", []string{"insufficientfreeaddressesinsubnet", "not enough free addresses"}},
}

func classify(message string) *providers.Failure {
	lower := strings.ToLower(message)
	for _, kind := range capacityFailures {
		if slices.ContainsFunc(kind.fragments, func(fragment string) bool { return strings.Contains(lower, fragment) }) {
			return &providers.Failure{Code: kind.code, Message: message, OutOfCapacity: true}
		}
	}
	return &providers.Failure{Code: "LaunchFailed", Message: cmp.Or(message, "AWS gave no reason")}
}

// explainUnfilled gives the group AWS's reason for its unfilled slots, if launches for them have failed.
func (p *Provider) explainUnfilled(ctx context.Context, a *asg, group *providers.Group) {
	unfilled := group.Unfilled() > 0
	var since time.Time
	p.remember(a, func(h *history) {
		if !unfilled {
			// AWS tells its time in whole seconds, which alone would let the last failure count again.
			h.attemptStart = slices.MaxFunc([]time.Time{h.attemptStart, a.asOf, h.failedAt.Add(time.Nanosecond)}, time.Time.Compare)
			h.failure = nil
		}
		since = h.attemptStart
	})
	if !unfilled || group.Failure != nil {
		return
	}
	last, err := p.lastLaunch(ctx, a.name, since)
	if err != nil && !errors.Is(err, providers.ErrUnavailable) {
		group.Warnings = append(group.Warnings, "failed launches go unnoticed: "+err.Error())
	}
	p.remember(a, func(h *history) {
		if last != nil && failed(last) && !last.StartTime.Before(h.attemptStart) {
			h.failure, h.failedAt = classify(aws.ToString(last.StatusMessage)), *last.StartTime
		} else if err == nil {
			h.failure = nil
		}
		group.Failure = h.failure
	})
}

func failed(activity *types.Activity) bool {
	return activity.StatusCode == types.ScalingActivityStatusCodeFailed || activity.StatusCode == types.ScalingActivityStatusCodeCancelled
}

// lastLaunch finds the newest launch, or nil. Activities in progress are listed first, whatever their age.
func (p *Provider) lastLaunch(ctx context.Context, group string, since time.Time) (*types.Activity, error) {
	pages := autoscaling.NewDescribeScalingActivitiesPaginator(p.autoscaling, &autoscaling.DescribeScalingActivitiesInput{
		AutoScalingGroupName: &group,
		Filters:              []types.Filter{{Name: new("StartTimeLowerBound"), Values: []string{since.UTC().Format(time.RFC3339)}}},
	})
	var last *types.Activity
	for count, settled := 0, false; !settled && count < maxActivityPages && pages.HasMorePages(); count++ {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, translate("autoscaling:DescribeScalingActivities", err)
		}
		for _, activity := range page.Activities {
			description, started := strings.ToLower(aws.ToString(activity.Description)), aws.ToTime(activity.StartTime)
			if !strings.HasPrefix(description, "launching") || strings.Contains(description, "into warm pool") {
				continue
			}
			settled = settled || failed(&activity) || activity.StatusCode == types.ScalingActivityStatusCodeSuccessful
			if !started.Before(since) && (last == nil || started.After(*last.StartTime) || started.Equal(*last.StartTime) && failed(&activity)) {
				last = &activity
			}
		}
	}
	return last, nil
}
