package aws

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

const (
	groupsPerPage = 100
	// Tags past this many are matched here alone, in case AWS limits filters.
	maxFilters = 5
)

// asg is one reading of an Auto Scaling group.
type asg struct {
	types.AutoScalingGroup
	name       string
	desired    int
	tags       map[string]string
	discovered bool
	// asOf is a time on AWS's clock no later than the reading.
	asOf time.Time
}

// list reads the named groups or, given none, all that are served.
func (p *Provider) list(ctx context.Context, only []string) (map[string]*asg, error) {
	var queries []*autoscaling.DescribeAutoScalingGroupsInput
	if len(only) == 0 {
		only = slices.Sorted(maps.Keys(p.named))
		for _, selector := range p.selectors {
			queries = append(queries, &autoscaling.DescribeAutoScalingGroupsInput{Filters: filters(selector)})
		}
	}
	for names := range slices.Chunk(only, groupsPerPage) {
		queries = append(queries, &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: names})
	}
	found, errs := make([][]*asg, len(queries)), make([]error, len(queries))
	inParallel(len(queries), func(i int) { found[i], errs[i] = p.describe(ctx, queries[i]) })
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	listed := map[string]*asg{}
	for _, a := range slices.Concat(found...) {
		if _, named := p.named[a.name]; named {
			listed[a.name] = a
		} else if slices.ContainsFunc(p.selectors, func(s Selector) bool { return s.selects(a.tags) }) {
			listed[a.name], a.discovered = a, true
		}
	}
	return listed, nil
}

// read takes a fresh reading of one group, for a write.
func (p *Provider) read(ctx context.Context, name string) (*asg, error) {
	listed, err := p.list(ctx, []string{name})
	if err != nil {
		return nil, err
	}
	if listed[name] == nil {
		return nil, providers.Errorf(providers.ErrNotFound, "Auto Scaling group %q is gone", name)
	}
	return listed[name], nil
}

func filters(selector Selector) []types.Filter {
	var all []types.Filter
	for _, key := range slices.Sorted(maps.Keys(selector.Tags)) {
		if value := selector.Tags[key]; value == "" {
			all = append(all, types.Filter{Name: new("tag-key"), Values: []string{key}})
		} else {
			all = append(all, types.Filter{Name: new("tag:" + key), Values: []string{value}})
		}
	}
	return all[:min(len(all), maxFilters)]
}

func (p *Provider) describe(ctx context.Context, query *autoscaling.DescribeAutoScalingGroupsInput) ([]*asg, error) {
	query.MaxRecords = new(int32(groupsPerPage))
	var found []*asg
	for pages := autoscaling.NewDescribeAutoScalingGroupsPaginator(p.autoscaling, query); pages.HasMorePages(); {
		started := time.Now()
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, translate("autoscaling:DescribeAutoScalingGroups", err)
		}
		// The SDK reads a proxy's empty or HTML page as a reply with no groups.
		if page.AutoScalingGroups == nil {
			return nil, providers.Errorf(providers.ErrUnavailable, "autoscaling:DescribeAutoScalingGroups: the reply is not a list of groups; check the endpoint and any proxy")
		}
		asOf := started
		if serverTime, sent := awsmiddleware.GetServerTime(page.ResultMetadata); sent {
			asOf = serverTime.Add(-time.Since(started))
		}
		for _, group := range page.AutoScalingGroups {
			a := &asg{AutoScalingGroup: group, name: aws.ToString(group.AutoScalingGroupName), desired: int(aws.ToInt32(group.DesiredCapacity)), asOf: asOf}
			a.tags = make(map[string]string, len(group.Tags))
			for _, tag := range group.Tags {
				a.tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
			}
			found = append(found, a)
		}
	}
	return found, nil
}
