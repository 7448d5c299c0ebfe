package rig

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/aws"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

// A group's Nodes register with the labels and taints that these tags declare.
const (
	LabelTag = "k8s.io/cluster-autoscaler/node-template/label/"
	TaintTag = "k8s.io/cluster-autoscaler/node-template/taint/"
)

// GPU is the resource that the Nodes of a GPU instance type have.
const GPU corev1.ResourceName = "nvidia.com/gpu"

var instanceTypes = map[string]struct{ cpus, gibibytes, gpus int }{
	"m5.large": {2, 8, 0}, "m5.xlarge": {4, 16, 0}, "m5.2xlarge": {8, 32, 0}, "m5.8xlarge": {32, 128, 0},
	"c5.2xlarge": {8, 16, 0}, "r5.xlarge": {4, 32, 0}, "g4dn.xlarge": {4, 16, 1},
}

// AWS is a Site of Auto Scaling groups.
type AWS struct {
	*awssim.Sim
	groups []awssim.Group
}

// NewAWS makes an account. The instance type defaults to m5.large. The
// accounts of one Rig take the numbers 0, 1 and so on, which keep their instance ids apart.
func NewAWS(number int, groups ...awssim.Group) AWS {
	a := AWS{Sim: awssim.New()}
	const idsPerAccount, spent = 200, "spent"
	a.AddGroup(awssim.Group{Name: spent, InstanceType: "m5.large", Max: number * idsPerAccount, Desired: number * idsPerAccount})
	a.DeleteGroup(spent)
	for _, group := range groups {
		group.InstanceType = cmp.Or(group.InstanceType, "m5.large")
		a.AddGroup(group)
		a.groups = append(a.groups, group)
	}
	return a
}

// Serve implements Site.
func (a AWS) Serve(ctx context.Context, p *Process, listener net.Listener) error {
	return serve(ctx, p, listener, aws.GPUs, func(_ providers.Cluster, config Config) (providers.Provider, error) {
		sdk, settings := a.Config(), aws.Config{}
		sdk.HTTPClient = &http.Client{Transport: p.Reach(a.Sim)}
		for _, group := range a.groups {
			settings.Groups = append(settings.Groups, aws.GroupConfig{Name: group.Name, Max: config.max(group.Name)})
		}
		return aws.New(sdk, settings, ClusterName), nil
	})
}

// Machines implements Site.
func (a AWS) Machines() (machines []Machine) {
	for _, group := range a.groups {
		for _, instance := range a.Instances(group.Name) {
			machine := Machine{Group: group.Name, Name: instance.ID, CloudController: true}
			if instance.State == "InService" {
				machine.Node = func() *corev1.Node { return a.node(group, instance) }
			}
			if !strings.HasPrefix(instance.State, "Terminat") {
				machines = append(machines, machine)
			}
		}
	}
	return machines
}

func (a AWS) node(group awssim.Group, instance awssim.Instance) *corev1.Node {
	size := instanceTypes[instance.Type]
	node := kube.Node(instance.ID, size.cpus, int64(size.gibibytes)<<30, map[string]string{
		corev1.LabelInstanceTypeStable: instance.Type, corev1.LabelTopologyRegion: a.Region, corev1.LabelTopologyZone: instance.Zone,
	})
	node.Spec.ProviderID = instance.ProviderID()
	for tag, value := range group.Tags {
		if key, is := strings.CutPrefix(tag, LabelTag); is {
			node.Labels[key] = value
		} else if key, is := strings.CutPrefix(tag, TaintTag); is {
			value, effect, _ := strings.Cut(value, ":")
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
		}
	}
	if gpus := *resource.NewQuantity(int64(size.gpus), resource.DecimalSI); size.gpus > 0 {
		node.Status.Capacity[GPU], node.Status.Allocatable[GPU] = gpus, gpus
	}
	return node
}
