package rig_test

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
	"github.com/outrigger-autoscaler/outrigger/rig"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

const optionTag = "k8s.io/cluster-autoscaler/node-template/autoscaling-options/"

func TestTheDefaultDelaysAreKept(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(awssim.Group{Name: "idle", Max: 9, Desired: 1}, awssim.Group{Name: "web", Max: 9})
		w.start()
		w.pass(5 * time.Minute)
		w.large("web", 1, inPool("web"))
		w.pass(9 * time.Minute)
		w.Empty(w.Losses(), "it is unneeded for 10 minutes, but a group grew less than 10 minutes ago")
		w.Equal(1.0, w.metric("scale_down_in_cooldown"))
		w.pass(90 * time.Second)
		w.Equal([]int{0, 1}, w.Sizes("idle", "web"))
	})
}

func TestAGroupsOwnOptionsOverrideOnlyThemselves(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(
			awssim.Group{Name: "a", Max: 9, Desired: 2},
			awssim.Group{Name: "b", Max: 9, Desired: 2, Tags: map[string]string{optionTag + "scaledownutilizationthreshold": "0.2"}},
			awssim.Group{Name: "c", Max: 9, Desired: 2, Tags: map[string]string{optionTag + "scaledownunneededtime": "4m"}})
		for _, pool := range abc {
			w.small(pool, 6, inPool(pool))
		}
		w.start(quickly)
		w.pass(25 * time.Second)
		w.Empty(w.marked())
		w.pass(settle)
		w.Equal([]int{1, 2, 2}, w.Sizes(abc...))
		w.pass(settle)
		w.Equal([]int{1, 2, 1}, w.Sizes(abc...))
	})
}

func TestNodesGoOnlyAsFarAsTheirPodsFitElsewhere(t *testing.T) {
	type row struct {
		deploy func(*world)
		want   int
	}
	scenarios(t, map[string]row{
		"plain":         {func(w *world) { w.small("web", 12) }, 2},
		"well used":     {func(w *world) { w.small("web", 24) }, 4},
		"anti-affinity": {func(w *world) { w.small("web", 3, onePerNode) }, 3},
		"host ports":    {func(w *world) { w.small("web", 4, withHostPort) }, 4},
		"expendable":    {func(w *world) { w.large("web", 4, withPriority(-11)) }, 0},
		"daemons":       {func(w *world) { w.Apply(kube.Daemons(kube.Pod("agent", "500m", "100Mi"))) }, 0},
		"heavy daemons": {func(w *world) { w.Apply(kube.Daemons(kube.Pod("agent", "1500m", "100Mi"))) }, 4},
	}, func(w *world, c row) {
		account, _ := w.aws(awssim.Group{Name: "web", Max: 9, Desired: 4})
		c.deploy(w)
		w.start(quickly)
		w.pass(2 * settle)
		w.Equal(c.want, w.machineCount())
		w.Zero(account.Launched())
		w.Empty(w.marked())
		w.True(c.want == 0 || len(w.PodsOn("")) == 0, "no pod is left pending")
	})
}

func TestTheRulesOfDraining(t *testing.T) {
	type row struct {
		flag  string
		edits []edit
		goes  bool
	}
	system := func(pod *corev1.Pod) { pod.Namespace = metav1.NamespaceSystem }
	ownedBy := func(kind string) edit {
		return func(pod *corev1.Pod) {
			if pod.OwnerReferences[0].Kind = kind; kind == "" {
				pod.OwnerReferences = nil
			}
		}
	}
	static := func(pod *corev1.Pod) { pod.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "hash"} }
	safe := annotated("safe-to-evict", "true")
	scenarios(t, map[string]row{
		"replicated":                  {"", nil, true},
		"not safe to evict":           {"", []edit{annotated("safe-to-evict", "false")}, false},
		"unreplicated":                {"", []edit{ownedBy("")}, false},
		"unreplicated but safe":       {"", []edit{ownedBy(""), safe}, true},
		"a Job's":                     {"", []edit{ownedBy("Job")}, true},
		"a StatefulSet's":             {"", []edit{ownedBy("StatefulSet")}, true},
		"a custom controller's":       {"", []edit{ownedBy("Workflow")}, false},
		"custom controllers allowed":  {"--skip-nodes-with-custom-controller-pods=false", []edit{ownedBy("Workflow")}, true},
		"system":                      {"", []edit{system}, false},
		"system allowed":              {"--skip-nodes-with-system-pods=false", []edit{system}, true},
		"system and old":              {"--blocking-system-pod-distruption-timeout=1m", []edit{system}, true},
		"static":                      {"", []edit{system, ownedBy(""), static}, true},
		"local storage":               {"", []edit{withEmptyDir}, false},
		"local storage allowed":       {"--skip-nodes-with-local-storage=false", []edit{withEmptyDir}, true},
		"local storage that is safe":  {"", []edit{withEmptyDir, annotated("safe-to-evict-local-volumes", "scratch")}, true},
		"a resource claim":            {"", []edit{withResourceClaim, safe}, false},
		"expendable with a claim":     {"", []edit{withResourceClaim, withPriority(-11)}, true},
		"finished and not replicated": {"", []edit{ownedBy(""), func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodSucceeded }}, true},
	}, func(w *world, c row) {
		w.aws(awssim.Group{Name: "fixed", Min: 1, Max: 1, Desired: 1}, awssim.Group{Name: "web", Max: 9, Desired: 1})
		w.start(quickly, c.flag)
		pod := kube.Pod("guest", "100m", "100Mi", func(pod *corev1.Pod) {
			pod.Spec.NodeName, pod.OwnerReferences = w.Machines("web")[0].Name, []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "guest", Controller: new(true)}}
			pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, StartTime: new(metav1.Now())}
		})
		for _, edit := range c.edits {
			edit(pod)
		}
		w.Apply(pod)
		w.pass(3 * settle)
		w.Equal(c.goes, len(w.Machines("web")) == 0)
		w.Empty(w.events("ScaleDownFailed", ""))
	})
}

func TestANodeThatIsAnnotatedOrHoldsALocalVolumeIsKept(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(awssim.Group{Name: "web", Max: 9, Desired: 4})
		w.start(quickly)
		nodes := w.nodes()
		kube.Edit(w.Cluster, nodes[0], func(node *corev1.Node) {
			node.Annotations = map[string]string{"cluster-autoscaler.kubernetes.io/scale-down-disabled": "true"}
		})
		w.volume("local", corev1.LabelHostname, nodes[1].Name, true)
		w.volume("lvm", corev1.LabelHostname, nodes[2].Name, false)
		w.volume("zonal", corev1.LabelTopologyZone, "us-east-1a", false)
		w.pass(settle)
		w.Equal(3, w.machineCount())
		w.Nil(w.node(nodes[3].Name))

		kube.Edit(w.Cluster, kube.Get[*corev1.PersistentVolume](w.Cluster, "", "local"), func(v *corev1.PersistentVolume) { v.Status.Phase = corev1.VolumeReleased })
		w.pass(settle)
		w.Equal(2, w.machineCount())
		w.Nil(w.node(nodes[1].Name))
	})
}

func TestSimilarGroupsShrinkEvenly(t *testing.T) {
	scenarios(t, map[string]func(*world){
		"empty Nodes":    func(w *world) { w.Apply(kube.Daemons(kube.Pod("agent", "10m", "10Mi"))) },
		"occupied Nodes": func(w *world) { w.small("web", 24) },
	}, func(w *world, deploy func(*world)) {
		w.aws(zonal(0, 9, 6, 3, 3)...)
		deploy(w)
		w.start(quickly, "--balance-similar-node-groups --cores-total=12:99")
		w.pass(2 * settle)
		w.Equal([]int{2, 2, 2}, w.Sizes(abc...))
	})
}

func TestAZeroOrMaxGroupMovesWhole(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(awssim.Group{Name: "slice", Max: 4, Tags: map[string]string{optionTag + "zeroormaxnodescaling": "true"}})
		w.large("job", 1)
		w.start(quickly)
		w.pass(2 * settle)
		w.Equal(4, w.machineCount())
		w.Empty(w.Losses())
		w.large("job", 0)
		w.pass(settle)
		w.Zero(w.machineCount())
	})
}

func (w *world) setReady(nodes []*corev1.Node, ready bool) {
	for _, node := range nodes {
		kube.Edit(w.Cluster, node, func(node *corev1.Node) { kube.SetReady(node, ready) })
	}
}

func TestNothingIsRemovedWhileTooManyNodesAreUnready(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(awssim.Group{Name: "web", Max: 9, Desired: 8})
		w.OnJoin(func(_ rig.Machine, node *corev1.Node) bool {
			node.CreationTimestamp = metav1.NewTime(time.Now().Add(-time.Hour)) // a young Node that is not Ready is still starting
			return true
		})
		w.start(quickly, "--scale-down-unready-time=3m")
		w.pass(5 * time.Second)
		sick := slices.Clone(w.nodes()[:4])
		w.setReady(sick, false)
		w.pass(3 * settle)
		w.Equal(8, w.machineCount())
		w.Zero(w.metric("cluster_safe_to_autoscale"))
		w.EqualValues("Unhealthy", w.status().ClusterWide.Health.Status)

		w.setReady(sick[:3], true)
		w.pass(settle)
		w.Equal(1, w.machineCount(), "an unready Node has a longer wait")
		w.pass(settle)
		w.Zero(w.machineCount())
		w.Equal(1.0, w.metric("scaled_down_nodes_total", "unready"))
	})
}
