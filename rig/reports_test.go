package rig_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
	"github.com/outrigger-autoscaler/outrigger/providers/machineset/machinesim"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt/ovirtsim"
	"github.com/outrigger-autoscaler/outrigger/rig"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

const (
	workers = "openshift-machine-api/worker-0"
	// usersLimits are those of the ClusterAutoscaler in the reports.
	usersLimits = `--balance-similar-node-groups --max-nodes-total=9 --cores-total=24:40 --memory-total=96:256
		--scale-down-delay-after-add=10s --scale-down-delay-after-delete=10s --scale-down-delay-after-failure=30s --scale-down-unneeded-time=30s`
)

func (w *world) oVirt(name string, least, most int) rig.OVirt {
	engine := rig.NewOVirt(ovirtsim.Timing{Clone: 10 * time.Second, Boot: bootTime, Shutdown: 10 * time.Second},
		ovirt.GroupConfig{Name: name, Min: least, Max: most, Declared: providers.Declared{Labels: map[string]string{"pool": name}}})
	w.Add("ovirt", engine)
	return engine
}

func (w *world) machineSet(set machinesim.Set) {
	set.Name, set.LaunchDelay, set.BootTime, set.DeleteTime = workers, 10*time.Second, bootTime, 10*time.Second
	sets, err := rig.NewMachineSets(set)
	require.NoError(w.t, err)
	w.t.Cleanup(sets.Close)
	w.Add("machinesets", sets)
}

func TestReport1AGroupWithNoNodeToCopyGrows(t *testing.T) {
	scenarios(t, map[string]int{"with no Node": 0, "with a Node that has no providerID": 1}, func(w *world, size int) {
		w.controlPlane()
		w.oVirt("vms", size, 3)
		account, _ := w.aws(awssim.Group{Name: "other", Min: 1, Max: 3, Desired: 1})
		w.large("web", 4, inPool("vms"))
		w.start(usersLimits)
		w.pass(2 * settle)
		w.Equal([]int{3, 1}, w.Sizes("vms", "other"))
		w.Equal(3, w.Serving("web"))
		w.Zero(account.Launched())
		w.Contains(w.refusal("web"), "vms: max node group size reached")
	})
}

func TestReport2SimilarGroupsGrowEvenly(t *testing.T) {
	type row struct {
		least, pods int
		from, want  []int
	}
	scenarios(t, map[string]row{
		"23 more nodes":     {1, 26, []int{1, 1, 1}, []int{9, 9, 8}},
		"6 more nodes":      {1, 9, []int{1, 1, 1}, []int{3, 3, 3}},
		"from empty groups": {0, 6, []int{2, 0, 0}, []int{2, 2, 2}},
	}, func(w *world, c row) {
		w.aws(zonal(c.least, 12, c.from...)...)
		w.OnJoin(func(_ rig.Machine, node *corev1.Node) bool {
			node.Labels["topology.ebs.csi.aws.com/zone"] = node.Labels[corev1.LabelTopologyZone]
			return true
		})
		w.large("web", c.pods)
		w.start("--balance-similar-node-groups")
		w.pass(settle)
		w.ElementsMatch(c.want, w.Sizes(abc...))
		w.Equal(c.pods, w.Serving("web"))
	})
}

func TestReport3TheNodeCapHolds(t *testing.T) {
	type row struct {
		crash bool
		boot  time.Duration
	}
	scenarios(t, map[string]row{
		"raised live": {false, 10 * time.Second}, "raised live while booting": {false, 5 * time.Minute},
		"with restarts": {true, 10 * time.Second}, "with restarts while booting": {true, 5 * time.Minute},
	}, func(w *world, c row) {
		w.controlPlane()
		groups := zonal(1, 5, 1, 1, 1)
		for i := range groups {
			groups[i].BootTime = c.boot
		}
		account, _ := w.aws(groups...)
		peak := w.peak(func() int { return 3 + w.machineCount() })
		w.Apply(kube.Replicas(35, kube.Pod("web", "100m", "2Gi")))
		w.start("--max-nodes-total=7")
		for _, limit := range []int{7, 9, 11} {
			w.flags(fmt.Sprint("--balance-similar-node-groups --max-nodes-total=", limit))
			for range 2 {
				if w.pass(20 * time.Second); c.crash {
					w.crash()
				}
			}
			w.pass(20 * time.Second)
			w.Equal(limit, peak())
		}
		w.pass(c.boot + settle)
		w.Equal(11, peak())
		w.Len(w.nodes(), 11)
		w.Equal(5, account.Launched())
		w.Contains(w.refusal("web"), "max total nodes in cluster reached")
	})
}

func TestReport4AFixedGroupIsLeftAlone(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(awssim.Group{Name: "fixed", Min: 2, Max: 2, Desired: 2}, awssim.Group{Name: "web", Max: 5})
		w.large("web", 5)
		w.start(quickly)
		w.pass(settle)
		w.Equal([]int{2, 3}, w.Sizes("fixed", "web"))
		w.large("web", 0)
		w.pass(settle)
		w.Equal([]int{2, 0}, w.Sizes("fixed", "web"))
		w.Equal("fixed", w.status().NodeGroups[0].Name)
		w.Empty(w.complaints())
	})
}

func TestReport5NoWorkingNodeIsReplaced(t *testing.T) {
	type row struct {
		site func(*world)
		// These are the machines for 18 pods, and for 24.
		first, second int
	}
	respell := func(w *world, spell func(rig.Machine, *corev1.Node) string) {
		w.OnJoin(func(machine rig.Machine, node *corev1.Node) bool {
			node.Spec.ProviderID = spell(machine, node)
			return true
		})
	}
	scenarios(t, map[string]row{
		"Machines with a bare UUID": {func(w *world) { w.machineSet(machinesim.Set{Min: 3, Max: 6, Replicas: 3, BareIDs: true}) }, 3, 4},
		"oVirt Nodes with a bare UUID": {func(w *world) {
			respell(w, func(_ rig.Machine, node *corev1.Node) string { return strings.ToUpper(node.Status.NodeInfo.SystemUUID) })
			w.oVirt("vms", 3, 6)
		}, 6, 6},
		"AWS Nodes with no zone": {func(w *world) {
			respell(w, func(machine rig.Machine, _ *corev1.Node) string { return "aws:////" + machine.Name })
			w.aws(awssim.Group{Name: "web", Min: 3, Max: 6, Desired: 3, InstanceType: "m5.xlarge"})
		}, 3, 4},
	}, func(w *world, c row) {
		w.controlPlane()
		c.site(w)
		w.start(usersLimits, "--max-node-provision-time=90s")
		for _, step := range [][2]int{{18, c.first}, {24, c.second}} {
			w.Apply(kube.Replicas(step[0], kube.Pod("web", "100m", "2Gi")))
			w.pass(2 * settle)
			w.Equal(step[1], w.machineCount())
			w.Len(w.nodes(), 3+step[1])
			w.Zero(w.metric("nodes_count", "unregistered") + w.metric("nodes_count", "longUnregistered"))
		}
		w.Empty(w.Losses())
	})
}

func TestAProviderThatFailsAndThenHangsHoldsUpNoOther(t *testing.T) {
	scenario(t, func(w *world) {
		sick, server := w.aws(awssim.Group{Name: "sick", Max: 5, Desired: 2})
		w.aws(awssim.Group{Name: "well", Max: 5})
		w.start(quickly)
		w.pass(10 * time.Second)
		for i, fail := range []func(){server.Kill, func() { server.Hang(true); server.Start() }} {
			fail()
			w.pass(settle)
			w.large("web", 2*(i+1), inPool("well"))
			w.pass(3 * time.Second)
			w.Equal([]int{2, 2 * (i + 1)}, w.Sizes("sick", "well"))
		}
		w.large("web", 0)
		w.pass(2 * settle)
		w.Equal([]int{2, 0}, w.Sizes("sick", "well"))
		w.Empty(sick.Terminated())
		w.Empty(w.marked())
		w.Contains(w.status().Message, "aws-sick")

		server.Hang(false)
		w.pass(settle)
		w.Zero(w.machineCount())
	})
}

func TestAGPUThatAppearsLateIsBoughtOnce(t *testing.T) {
	scenarios(t, map[string]bool{"running on": false, "across a restart": true}, func(w *world, crash bool) {
		account, _ := w.aws(awssim.Group{Name: "gpu", Max: 4, InstanceType: "g4dn.xlarge"})
		w.OnJoin(func(_ rig.Machine, node *corev1.Node) bool {
			delete(node.Status.Capacity, rig.GPU)
			delete(node.Status.Allocatable, rig.GPU)
			return true
		})
		w.small("train", 1, withGPU)
		w.start(quickly)
		w.until("the Node joins", func() bool { return len(w.nodes()) == 1 })
		if crash {
			w.crash()
		}
		w.pass(3 * time.Minute)
		kube.Edit(w.Cluster, w.nodes()[0], func(node *corev1.Node) { node.Status = w.booted(account).Status })
		w.pass(settle)
		w.Equal(1, w.Serving("train"))
		w.Equal(1, account.Launched())
	})
}

// booted is the Node of a site's first machine, as its kubelet would describe it.
func (w *world) booted(site rig.Site) *corev1.Node { return site.Machines()[0].Node() }

func TestATaintOnTheLastNodeIsNotRemembered(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(awssim.Group{Name: "web", Max: 3, Desired: 1})
		w.start(quickly)
		kube.Edit(w.Cluster, w.nodes()[0], func(node *corev1.Node) {
			node.Spec.Taints = []corev1.Taint{{Key: "maintenance", Effect: corev1.TaintEffectNoSchedule}}
		})
		w.pass(settle)
		w.Zero(w.machineCount())
		w.large("web", 1)
		w.pass(settle)
		w.Equal(1, w.Serving("web"))
	})
}
