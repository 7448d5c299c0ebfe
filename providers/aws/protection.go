package aws

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// Which instances we protected is written on the group beforehand, so that any
// later process lifts that protection and no other. This is a stored format:
// each tag holds the marks of up to 42 instances, run together.
const (
	recordPrefix = "outrigger/protected-v1/"
	markLength   = 6
	marksPerTag  = 256 / markLength

	protectBatch = 50
	// quietTime lets a launch that raced with the lower count show up in reads.
	quietTime = 10 * time.Second
)

func mark(instanceID string) string {
	sum := sha256.Sum256([]byte(instanceID))
	return base64.RawURLEncoding.EncodeToString(sum[:])[:markLength]
}

// record returns the keys of our tags, and the marks in them.
func (a *asg) record() (keys []string, marks map[string]bool) {
	marks = map[string]bool{}
	for key, value := range a.tags {
		if strings.HasPrefix(key, recordPrefix) {
			keys = append(keys, key)
			for one := range slices.Chunk([]byte(value), markLength) {
				marks[string(one)] = true
			}
		}
	}
	return keys, marks
}

func (a *asg) tag(key string) types.Tag {
	return types.Tag{ResourceId: &a.name, ResourceType: new("auto-scaling-group"), Key: &key, PropagateAtLaunch: new(false)}
}

func (p *Provider) protect(ctx context.Context, a *asg, ids []string) error {
	// Deleting a tag that is not there shows that the record can be removed again.
	if err := p.deleteTags(ctx, a, recordPrefix+"none"); err != nil {
		return err
	}
	_, recorded := a.record()
	var marks []string
	for _, id := range ids {
		if !recorded[mark(id)] {
			marks = append(marks, mark(id))
		}
	}
	var tags []types.Tag
	for batch := range slices.Chunk(marks, marksPerTag) {
		// Keyed by its content, a tag never overwrites one that a lagging read did not show.
		value := strings.Join(batch, "")
		tag := a.tag(recordPrefix + mark(value))
		tag.Value = &value
		tags = append(tags, tag)
	}
	if len(tags) > 0 {
		if _, err := p.autoscaling.CreateOrUpdateTags(ctx, &autoscaling.CreateOrUpdateTagsInput{Tags: tags}); errorCode(err) == "LimitExceeded" {
			return providers.Errorf(providers.ErrRefused, "the desired count is left at %d: recording the protection of %d instances takes %d tags, and the group has no room for them; split it, or remove tags", a.desired, len(marks), len(tags))
		} else if err != nil {
			return translate("autoscaling:CreateOrUpdateTags", err)
		}
	}
	p.remember(a, func(h *history) { h.quietAs = "" })
	return p.setProtection(ctx, a, ids, true)
}

func (p *Provider) setProtection(ctx context.Context, a *asg, ids []string, protected bool) error {
	batches := slices.Collect(slices.Chunk(ids, protectBatch))
	errs := make([]error, len(batches))
	inParallel(len(batches), func(i int) {
		_, errs[i] = p.autoscaling.SetInstanceProtection(ctx, &autoscaling.SetInstanceProtectionInput{
			AutoScalingGroupName: &a.name, InstanceIds: batches[i], ProtectedFromScaleIn: &protected,
		})
	})
	return translate("autoscaling:SetInstanceProtection", cmp.Or(errs...))
}

func (p *Provider) deleteTags(ctx context.Context, a *asg, keys ...string) error {
	query := &autoscaling.DeleteTagsInput{}
	for _, key := range keys {
		query.Tags = append(query.Tags, a.tag(key))
	}
	_, err := p.autoscaling.DeleteTags(ctx, query)
	return translate("autoscaling:DeleteTags", err)
}

// mayLift reports whether our protection has done its work: no surplus instance is left, or has appeared for a while.
func (p *Provider) mayLift(a *asg) (may bool) {
	keys, marks := a.record()
	looks := ""
	if len(keys) > 0 && len(a.live()) <= a.desired {
		looks = fmt.Sprintf("%d desired, %d marks", a.desired, len(marks))
	}
	p.remember(a, func(h *history) {
		if h.quietAs != looks {
			h.quietAs, h.quietSince = looks, time.Now()
		}
		may = looks != "" && time.Since(h.quietSince) >= quietTime
	})
	return may
}

// Settle implements providers.Provider. It lifts our protection, and then drops the record of it.
func (p *Provider) Settle(ctx context.Context, group string) error {
	a, err := p.read(ctx, group)
	if err != nil || !p.mayLift(a) {
		return err
	}
	keys, recorded := a.record()
	var ours []string
	waiting := false
	for _, instance := range a.Instances {
		id, lifecycle := aws.ToString(instance.InstanceId), instance.LifecycleState
		switch state, _ := stateOf(&instance); {
		case !recorded[mark(id)] || !aws.ToBool(instance.ProtectedFromScaleIn) || state == providers.Deleting:
		case lifecycle == types.LifecycleStateInService || strings.HasSuffix(string(lifecycle), "Standby"):
			ours = append(ours, id)
		default:
			waiting = true // AWS changes protection in no other state
		}
	}
	if err := p.setProtection(ctx, a, ours, false); err != nil || waiting {
		return err
	}
	return p.deleteTags(ctx, a, keys...)
}
