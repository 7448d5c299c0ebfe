//go:build e2e

// Package e2e tests the built binaries against real servers. `make e2e` runs it.
package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
)

const (
	enabledTag   = "k8s.io/cluster-autoscaler/enabled"
	labelTag     = "k8s.io/cluster-autoscaler/node-template/label/"
	ebsZoneLabel = "topology.ebs.csi.aws.com/zone"
)

// What an m5.large's kubelet reports. It differs a little from any computed figure.
var (
	nodeCapacity    = resources("2", "7834512Ki", "29")
	nodeAllocatable = resources("1930m", "7144336Ki", "29")
)

func resources(cpu, memory, pods string) corev1.ResourceList {
	return corev1.ResourceList{"cpu": resource.MustParse(cpu), "memory": resource.MustParse(memory), "pods": resource.MustParse(pods)}
}

// account is a simulated AWS whose groups are discoverable m5.large groups,
// each labelled pool=<its name> unless it has a pool tag already.
type account struct {
	harness.AWS
	t      *testing.T
	groups []string
}

func startAccount(t *testing.T, groups ...awssim.Group) account {
	a := account{AWS: harness.StartAWS(t), t: t}
	for _, group := range groups {
		if group.Tags == nil {
			group.Tags = map[string]string{labelTag + "pool": group.Name}
		}
		group.InstanceType, group.Tags[enabledTag] = "m5.large", "true"
		a.AddGroup(group)
		a.groups = append(a.groups, group.Name)
	}
	return a
}

// config is the --config flag for this account, with quick polling.
func (a account) config() string {
	return "--config=" + harness.WriteFile(a.t, "outrigger.yaml", fmt.Sprintf(`
polling: {rest: 2s, busy: 200ms}
backends:
  - name: simulated
    aws:
      region: %s
      endpoints: {autoscaling: %[2]q, ec2: %[2]q, eks: %[2]q}
      discover: [{tags: {%q: "true"}}]
`, harness.Region, a.URL, enabledTag))
}

func zoneless(i awssim.Instance) string { return "aws:////" + i.ID }

// machines gives the kubelets of the instances in service, which spell their providerID as told.
func (a account) machines(spell func(awssim.Instance) string) func() []harness.Machine {
	return func() (machines []harness.Machine) {
		for _, group := range a.groups {
			pool := a.Group(group).Tags[labelTag+"pool"]
			for _, i := range a.Instances(group) {
				if i.State != "InService" {
					continue
				}
				machines = append(machines, harness.Machine{
					// The name does not give the instance away: only the providerID ties the two.
					Name: "node-" + i.ID[2:], ProviderID: spell(i), Capacity: nodeCapacity, Allocatable: nodeAllocatable,
					Labels: map[string]string{
						"pool": pool, corev1.LabelInstanceTypeStable: i.Type,
						corev1.LabelTopologyRegion: harness.Region, corev1.LabelTopologyZone: i.Zone, ebsZoneLabel: i.Zone,
					},
				})
			}
		}
		return machines
	}
}

func (a account) sizes() (sizes []int) {
	for _, group := range a.groups {
		sizes = append(sizes, a.Group(group).Desired)
	}
	return sizes
}
