package aws

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

const (
	terminateAction = "autoscaling:TerminateInstanceInAutoScalingGroup"
	terminateBatch  = 100
)

// retryOnlyRefusals is for a call with no idempotency token. Replaying a
// terminate whose reply was lost could lower the count twice, and AWS would pick a second victim.
func retryOnlyRefusals(o *autoscaling.Options) {
	o.Retryer = retry.NewStandard(func(s *retry.StandardOptions) {
		s.MaxBackoff = maxBackoff
		s.Retryables = []retry.IsErrorRetryable{retry.RetryableErrorCode{Codes: retry.DefaultThrottleErrorCodes}}
	})
}

// Remove implements providers.Provider.
func (p *Provider) Remove(ctx context.Context, group string, machines []string) error {
	for batch := range slices.Chunk(machines, terminateBatch) {
		query := &autoscaling.TerminateInstanceInAutoScalingGroupInput{ShouldDecrementDesiredCapacity: new(true)}
		if len(batch) == 1 {
			query.InstanceId = &batch[0]
		} else {
			query.AutoScalingGroupName, query.InstanceIds = &group, batch
		}
		reply, err := p.autoscaling.TerminateInstanceInAutoScalingGroup(ctx, query, retryOnlyRefusals)
		if err != nil {
			return translate(terminateAction, err)
		}
		begun := reply.Activities
		if reply.Activity != nil {
			begun = append(begun, *reply.Activity)
		}
		for _, activity := range begun {
			if failed(&activity) {
				return providers.Errorf(providers.ErrUnavailable, "%s: %s: %s", terminateAction, aws.ToString(activity.Description), aws.ToString(activity.StatusMessage))
			}
		}
		if len(begun) < len(batch) {
			return providers.Errorf(providers.ErrUnavailable, "%s: AWS confirmed only %d of %d terminations", terminateAction, len(begun), len(batch))
		}
	}
	return nil
}
