package rig_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
	"github.com/outrigger-autoscaler/outrigger/rig"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

func TestOnePassServesEveryWorkloadAcrossProviders(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(awssim.Group{Name: "a", Max: 9}, awssim.Group{Name: "b", Max: 9})
		w.oVirt("c", 0, 9)
		for i, pool := range abc {
			w.large(pool, i+1, inPool(pool))
		}
		w.start()
		w.pass(settle)
		w.Equal([]int{1, 2, 3}, w.Sizes(abc...))
		orders := w.logs.FilterMessage("grew a group").All()
		w.Len(orders, 3)
		w.WithinDuration(orders[0].Time, orders[2].Time, 200*time.Millisecond)
	})
}

func TestWhatAPodNeedsDecidesWhatIsBought(t *testing.T) {
	type row struct {
		deploy func(*world)
		want   []int
	}
	inZoneB := selecting(corev1.LabelTopologyZone, "us-east-1b")
	scenarios(t, map[string]row{
		"packing":    {func(w *world) { w.small("web", 25) }, []int{3, 0, 0, 0, 0}},
		"a selector": {func(w *world) { w.small("web", 3, inZoneB) }, []int{0, 1, 0, 0, 0}},
		"node affinity": {func(w *world) {
			w.small("web", 3, func(pod *corev1.Pod) {
				pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: nodesWith(corev1.LabelTopologyZone, "us-east-1c")}}
			})
		}, []int{0, 0, 1, 0, 0}},
		"pod affinity": {func(w *world) {
			w.large("db", 1, inZoneB)
			w.large("web", 2, func(pod *corev1.Pod) {
				pod.Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
					{LabelSelector: kube.Selector("db"), TopologyKey: corev1.LabelTopologyZone},
				}}}
			})
		}, []int{0, 3, 0, 0, 0}},
		"anti-affinity": {func(w *world) { w.small("web", 4, onePerNode) }, []int{4, 0, 0, 0, 0}},
		"host ports":    {func(w *world) { w.small("web", 3, withHostPort) }, []int{3, 0, 0, 0, 0}},
		"a toleration":  {func(w *world) { w.large("web", 2, inPool("tainted"), tolerating) }, []int{0, 0, 0, 2, 0}},
		"GPUs":          {func(w *world) { w.small("web", 2, withGPU) }, []int{0, 0, 0, 0, 2}},
		"a volume's zone": {func(w *world) {
			w.small("web", 1, w.volume("data", corev1.LabelTopologyZone, "us-east-1c", false))
		}, []int{0, 0, 1, 0, 0}},
		"DaemonSet overhead": {func(w *world) {
			w.Apply(kube.Daemons(kube.Pod("agent", "900m", "100Mi")), kube.Daemons(kube.Pod("elsewhere", "900m", "100Mi", inPool("none"))))
			w.small("web", 15, inZoneB)
		}, []int{0, 3, 0, 0, 0}},
		"more memory than is allocatable": {func(w *world) { w.Apply(kube.Replicas(1, kube.Pod("web", "1", "7680Mi"))) }, []int{0, 0, 0, 0, 1}},
	}, func(w *world, c row) {
		w.aws(append(zonal(0, 9, 0, 0, 0),
			awssim.Group{Name: "tainted", Max: 9, Tags: map[string]string{rig.TaintTag + "dedicated": "batch:NoSchedule"}},
			awssim.Group{Name: "gpu", Max: 9, InstanceType: "g4dn.xlarge"})...)
		c.deploy(w)
		w.start()
		w.pass(10 * time.Second)
		groups := []string{"a", "b", "c", "tainted", "gpu"}
		w.Equal(c.want, w.Sizes(groups...), "at once")
		w.pass(settle)
		w.Equal(c.want, w.Sizes(groups...))
		w.Empty(w.PodsOn(""))
	})
}

func TestTopologySpreadGrowsEveryZone(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(zonal(1, 9, 1, 1, 1)...)
		w.large("web", 9, spreadOverZones)
		w.start()
		w.pass(10 * time.Second)
		w.Equal([]int{3, 3, 3}, w.Sizes(abc...))
		w.pass(settle)
		w.Equal([]int{3, 3, 3}, w.Sizes(abc...))
		w.Equal(9, w.Serving("web"))
	})
}

func TestAttachLimitsCount(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(zonal(1, 9, 1)...)
		w.OnJoin(func(_ rig.Machine, node *corev1.Node) bool {
			w.Apply(&storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: node.Name}, Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{
				{Name: csiDriver, NodeID: node.Name, Allocatable: &storagev1.VolumeNodeResources{Count: new(int32(2))}},
			}}})
			return true
		})
		for i := range 7 {
			name := fmt.Sprint("db", i)
			w.small(name, 1, w.volume(name, corev1.LabelTopologyZone, "us-east-1a", false))
		}
		w.start(quickly)
		w.pass(10 * time.Second)
		w.Equal(4, w.machineCount())
		w.pass(2 * settle)
		w.Equal(4, w.machineCount())
		w.Empty(w.Losses(), "the Nodes are little used, and full of volumes")
		w.Empty(w.PodsOn(""))
	})
}

func TestPodsThatNoNewNodeWouldHelpBuyNothing(t *testing.T) {
	type row struct {
		edit   edit
		reason string
	}
	scenarios(t, map[string]row{
		"no toleration":    {inPool("tainted"), "tainted: node(s) had untolerated taint"},
		"no GPU":           {withGPU, "Insufficient nvidia.com/gpu"},
		"a resource claim": {withResourceClaim, "resource claim"},
		"expendable":       {withPriority(-11), ""},
	}, func(w *world, c row) {
		w.aws(awssim.Group{Name: "plain", Max: 9}, awssim.Group{Name: "tainted", Max: 9, Tags: map[string]string{rig.TaintTag + "dedicated": "batch:NoSchedule"}})
		w.small("web", 1, c.edit)
		w.start()
		w.pass(settle)
		w.Zero(w.machineCount())
		w.Contains(w.refusal("web"), c.reason)
	})
}

func TestYoungPodsWait(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(awssim.Group{Name: "web", Max: 9})
		w.large("web", 1)
		w.large("patient", 1, annotated("pod-scale-up-delay", "3m"))
		w.start("--new-pod-scale-up-delay=1m")
		w.pass(45 * time.Second)
		w.Zero(w.machineCount())
		w.pass(30 * time.Second)
		w.Equal(1, w.machineCount())
		w.pass(3 * time.Minute)
		w.Equal(2, w.machineCount())
	})
}
