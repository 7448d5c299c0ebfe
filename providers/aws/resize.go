package aws

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

const lateAttempt = 2 * time.Second

// Resize implements providers.Provider.
//
// If a launch lands as the count is lowered, AWS ends up one over and picks a
// victim, as a rule an old instance. So the running ones are protected first.
func (p *Provider) Resize(ctx context.Context, group string, from, to int) error {
	a, exposed, err := p.checkResize(ctx, group, from, to)
	if err != nil {
		return err
	}
	if len(exposed) > 0 {
		if err := p.protect(ctx, a, exposed); errors.Is(err, providers.ErrDenied) {
			return fmt.Errorf("the desired count is left at %d, because running instances must be protected from scale-in before it is lowered: %w", from, err)
		} else if err != nil {
			return err
		}
		_, still, err := p.checkResize(ctx, group, from, to)
		if err != nil {
			return err
		}
		if !sets.New(exposed...).HasAll(still...) {
			return providers.Errorf(providers.ErrConflict, "an instance came into service while the others were being protected")
		}
	}
	reply, err := p.autoscaling.SetDesiredCapacity(ctx, &autoscaling.SetDesiredCapacityInput{
		AutoScalingGroupName: &group, DesiredCapacity: new(int32(to)), HonorCooldown: new(false),
	})
	if err != nil {
		return translate("autoscaling:SetDesiredCapacity", err)
	}
	// An attempt that got no reply may still land, and must do so before the next write.
	attempts, _ := retry.GetAttemptResults(reply.ResultMetadata)
	if slices.ContainsFunc(attempts.Results, func(attempt retry.AttemptResult) bool {
		_, throttled := retry.DefaultThrottleErrorCodes[errorCode(attempt.Err)]
		return attempt.Err != nil && !throttled
	}) {
		time.Sleep(lateAttempt)
	}
	return nil
}

// checkResize stands in for the compare-and-set that AWS lacks, and lists the running instances that the new count puts at risk.
func (p *Provider) checkResize(ctx context.Context, group string, from, to int) (a *asg, exposed []string, err error) {
	if a, err = p.read(ctx, group); err != nil {
		return nil, nil, err
	}
	live := a.live()
	switch {
	case a.desired != from:
		return nil, nil, providers.Errorf(providers.ErrConflict, "the desired count is now %d, not %d", a.desired, from)
	case to >= from:
		return a, nil, nil
	case len(live) > to:
		return nil, nil, providers.Errorf(providers.ErrConflict, "the group now has %d instances, more than %d", len(live), to)
	}
	for _, instance := range live {
		switch id := aws.ToString(instance.InstanceId); {
		// AWS will not protect a Pending instance, which has not booted and runs nothing.
		case aws.ToBool(instance.ProtectedFromScaleIn), instance.LifecycleState == types.LifecycleStatePending:
		case instance.LifecycleState == types.LifecycleStateInService:
			exposed = append(exposed, id)
		default:
			return nil, nil, providers.Errorf(providers.ErrRefused, "the desired count is left at %d: %s may be running pods, and cannot be protected from scale-in while it is %s", from, id, instance.LifecycleState)
		}
	}
	return a, exposed, nil
}
