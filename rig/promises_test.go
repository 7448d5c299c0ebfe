package rig_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
	"github.com/outrigger-autoscaler/outrigger/rig"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

// spoil edits the Nodes of one group as they join.
func (w *world) spoil(group string, edit func(*corev1.Node)) {
	w.OnJoin(func(machine rig.Machine, node *corev1.Node) bool {
		if machine.Group == group {
			edit(node)
		}
		return true
	})
}

func withoutPool(node *corev1.Node) { delete(node.Labels, "pool") }

func withoutGPU(node *corev1.Node) {
	delete(node.Status.Capacity, rig.GPU)
	delete(node.Status.Allocatable, rig.GPU)
}

func TestAGroupWhoseNodesAreOfNoUseGivesWayToTheNextBest(t *testing.T) {
	scenarios(t, map[string]func(*corev1.Node){
		"never Ready":   func(node *corev1.Node) { kube.SetReady(node, false) },
		"no GPU":        withoutGPU,
		"no label":      withoutPool,
		"another label": func(node *corev1.Node) { node.Labels["pool"] = "other" },
	}, func(w *world, fault func(*corev1.Node)) {
		groups := zonal(0, 9, 0, 0)
		groups[0].InstanceType, groups[1].InstanceType = "g4dn.xlarge", "g4dn.xlarge"
		account, _ := w.aws(groups...)
		w.spoil("a", fault)
		w.small("train", 1, withGPU, inPool("web"))
		w.start(quickly, "--max-node-startup-time=3m --scale-down-unready-time=1m")
		w.pass(10 * time.Minute)
		w.Equal(1, w.Serving("train"))
		w.Equal([]int{0, 1}, w.Sizes("a", "b"))
		w.Equal(2, account.Launched())
	})
}

func TestALabelThatNeverComesIsTriedForSeldomUntilItDoes(t *testing.T) {
	scenario(t, func(w *world) {
		account, _ := w.aws(awssim.Group{Name: "web", Max: 20})
		w.spoil("web", withoutPool)
		w.large("web", 1, inPool("web"))
		w.start(quickly)
		w.pass(45 * time.Minute)
		w.Equal(3, account.Launched())
		w.Contains(w.refusal("web"), "without pool=web")

		w.large("any", 1)
		w.pass(settle)
		w.Equal(1, w.Serving("any"), "a pod that does not need the label is not held up")
		w.OnJoin(nil)
		w.pass(40 * time.Minute)
		w.Equal(1, w.Serving("web"))
	})
}

func TestALabelThatComesLateIsWaitedFor(t *testing.T) {
	scenario(t, func(w *world) {
		account, _ := w.aws(zonal(0, 9, 0, 0)...)
		w.spoil("a", withoutPool)
		w.large("web", 2, inPool("web"))
		w.start(quickly)
		w.pass(4 * time.Minute)
		for _, node := range w.nodes() {
			kube.Edit(w.Cluster, node, func(node *corev1.Node) { node.Labels["pool"] = "web" })
		}
		w.pass(settle)
		w.Equal(2, w.Serving("web"))
		w.Equal(2, account.Launched())
	})
}

func TestNoPodIsEvictedInTheHopeOfALabel(t *testing.T) {
	scenario(t, func(w *world) {
		groups := zonal(0, 9, 1, 1)
		groups[1].Min = 1
		w.aws(groups...)
		w.spoil("b", withoutPool)
		w.small("web", 1, inPool("web"))
		w.start(quickly)
		w.pass(settle)
		w.Empty(w.events("ScaleDown", "web"))
	})
}

func TestNodesOlderThanALabelDoNotDisproveIt(t *testing.T) {
	scenario(t, func(w *world) {
		account, _ := w.aws(awssim.Group{Name: "web", Max: 9})
		w.large("web", 1)
		w.start()
		w.pass(6 * time.Minute)
		account.Update("web", func(g *awssim.Group) { g.Tags[rig.LabelTag+"disk"] = "ssd" })
		w.spoil("web", func(node *corev1.Node) { node.Labels["disk"] = "ssd" })
		w.small("db", 1, selecting("disk", "ssd"))
		w.pass(2 * settle)
		w.Equal(1, w.Serving("db"))
	})
}

func TestAGPUThatIsNotAnnouncedCountsTowardsTheLimit(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(gpuGroup(2))
		w.spoil("gpu", withoutGPU)
		w.small("train", 2, withGPU)
		w.start("--gpu-total=t4:0:2 --max-node-startup-time=1m")
		w.pass(2 * settle)
		w.Equal(2, w.machineCount())
	})
}

func TestALabelThatNamesOneNodeIsNotExpectedOfTheNext(t *testing.T) {
	scenario(t, func(w *world) {
		const key = "topology.topolvm.io/node"
		account, _ := w.aws(awssim.Group{Name: "web", Max: 9, Desired: 1})
		w.spoil("web", func(node *corev1.Node) { node.Labels[key] = node.Name })
		w.large("web", 1)
		w.start(quickly)
		w.large("db", 1, w.volume("data", key, w.nodes()[0].Name, false))
		w.pass(2 * settle)
		w.Zero(account.Launched())
	})
}

func TestAPodThatMayNotPreemptGetsANodeOfItsOwn(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(awssim.Group{Name: "web", Min: 1, Max: 9, Desired: 1})
		w.large("filler", 1, withPriority(-11))
		w.start()
		w.large("web", 1, func(pod *corev1.Pod) { pod.Spec.PreemptionPolicy = new(corev1.PreemptNever) })
		w.pass(settle)
		w.Equal(1, w.Serving("web"))
		w.Equal(2, w.machineCount())
	})
}

// An admission webhook or a LimitRange may give a daemon more than its DaemonSet asks for.
func TestDaemonsCountAsLargeAsTheyReallyAre(t *testing.T) {
	scenario(t, func(w *world) {
		account, _ := w.aws(awssim.Group{Name: "web", Max: 9})
		w.spoil("web", func(node *corev1.Node) {
			w.Apply(kube.Pod("agent-"+node.Name, "900m", "100Mi", func(pod *corev1.Pod) {
				pod.Spec.NodeName, pod.OwnerReferences = node.Name, []metav1.OwnerReference{{Kind: "DaemonSet", Name: "agent", Controller: new(true)}}
			}))
		})
		w.large("web", 1)
		w.start()
		w.pass(3 * settle)
		w.Equal(1, account.Launched())
		w.Contains(w.refusal("web"), "Insufficient cpu")
	})
}
