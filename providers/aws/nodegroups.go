package aws

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

const (
	clusterTag   = "eks:cluster-name"
	nodegroupTag = "eks:nodegroup-name"
)

// nodegroupRef names an EKS managed node group.
type nodegroupRef struct{ cluster, name string }

// nodegroup is what EKS gives a managed group's Nodes.
type nodegroup struct {
	labels, tags map[string]string
	taints       []types.Taint
}

func (a *asg) nodegroup() (ref nodegroupRef, managed bool) {
	ref = nodegroupRef{a.tags[clusterTag], a.tags[nodegroupTag]}
	return ref, ref.cluster != "" && ref.name != ""
}

func (p *Provider) lookUpNodegroups(ctx context.Context, groups []*asg, refresh bool) map[nodegroupRef]result[nodegroup] {
	var refs []nodegroupRef
	for _, a := range groups {
		if ref, managed := a.nodegroup(); managed {
			refs = append(refs, ref)
		}
	}
	return p.nodegroups.load(ctx, refs, refresh, oneByOne(p.fetchNodegroup))
}

func (p *Provider) fetchNodegroup(ctx context.Context, ref nodegroupRef) (nodegroup, error) {
	reply, err := p.eks.DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: &ref.cluster, NodegroupName: &ref.name})
	if err != nil {
		return nodegroup{}, translate("eks:DescribeNodegroup", err)
	}
	described := cmp.Or(reply.Nodegroup, &types.Nodegroup{})
	labels := map[string]string{"eks.amazonaws.com/nodegroup": ref.name}
	if described.CapacityType != "" {
		labels["eks.amazonaws.com/capacityType"] = string(described.CapacityType)
	}
	maps.Copy(labels, described.Labels)
	return nodegroup{labels: labels, tags: described.Tags, taints: described.Taints}, nil
}

// declareFromNodegroup lays what EKS says over the Auto Scaling group's tags.
func declareFromNodegroup(group *providers.Group, found result[nodegroup]) {
	if found.err != nil {
		note(group, "the managed node group's labels and taints are missing from the template", found.err)
		return
	}
	declareFromTags(group, found.value.tags)
	declared := providers.Declared{Labels: found.value.labels}
	for _, stated := range found.value.taints {
		taint, err := providers.NewTaint(aws.ToString(stated.Key), aws.ToString(stated.Value), string(stated.Effect))
		if err != nil {
			group.Err = cmp.Or(group.Err, fmt.Errorf("the managed node group's taints: %w", err))
			continue
		}
		declared.Taints = append(declared.Taints, taint)
	}
	group.Declared = group.Declared.With(declared)
}
