package rig_test

import (
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/outrigger-autoscaler/outrigger/core/settings"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
	"github.com/outrigger-autoscaler/outrigger/rig"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

func TestAWorkingMachineIsKeptThoughItsNodeDoesNotNameIt(t *testing.T) {
	scenarios(t, map[string]func(*corev1.Node){
		"as k3s spells it": func(node *corev1.Node) { node.Spec.ProviderID = "k3s://" + node.Name },
		"larger than the template": func(node *corev1.Node) {
			node.Spec.ProviderID, node.Status = "", kube.Node("", 4, 16<<30, nil).Status
		},
	}, func(w *world, edit func(*corev1.Node)) {
		account, _ := w.aws(awssim.Group{Name: "web", Max: 2, Desired: 2})
		w.spoil("web", func(node *corev1.Node) {
			node.Name = "ip-" + node.Name[len(node.Name)-6:]
			edit(node)
		})
		w.large("web", 2)
		w.start(quickly, "--max-node-provision-time=1m")
		w.pass(2 * settle)
		w.Empty(account.Terminated())
	})
}

func TestAnUnmanagedNodeOfAnotherKindKeepsNoMachine(t *testing.T) {
	scenario(t, func(w *world) {
		account, _ := w.aws(awssim.Group{Name: "web", Max: 2, Desired: 1})
		w.OnJoin(func(rig.Machine, *corev1.Node) bool { return false })
		w.Apply(kube.Node("mainframe", 64, 512<<30, nil))
		w.start("--max-node-provision-time=1m")
		w.pass(settle)
		w.Len(account.Terminated(), 1)
	})
}

func TestARemovalIsCalledOffUpToItsLastMoment(t *testing.T) {
	scenarios(t, map[string]func(*world, *corev1.Node){
		"a pod arrives": func(w *world, node *corev1.Node) {
			w.Apply(kube.Pod("late", "10m", "10Mi", func(pod *corev1.Pod) { pod.Spec.NodeName = node.Name }))
		},
		"the group's minimum is raised": func(w *world, _ *corev1.Node) {
			w.Configure(func(s *settings.Settings) { s.Bounds = map[string]settings.Range{"web": {Min: 2, Max: 9}} })
		},
		"the minimum of cores is raised": func(w *world, _ *corev1.Node) { w.flags(quickly, "--cores-total=4:99") },
	}, func(w *world, interfere func(*world, *corev1.Node)) {
		account, _, node := w.draining()
		kube.Edit(w.Cluster, node, func(node *corev1.Node) {
			node.Annotations["delay-deletion.cluster-autoscaler.kubernetes.io/balancer"] = "true"
		})
		w.pass(time.Minute)
		w.Empty(w.PodsOn(node.Name))
		interfere(w, node)
		w.pass(settle)
		w.Empty(account.Terminated())
		w.Empty(w.marked())
	})
}

func TestANodeWhoseDrainsKeepFailingIsLeftAloneForLonger(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(awssim.Group{Name: "fixed", Min: 1, Max: 1, Desired: 1}, awssim.Group{Name: "web", Max: 9, Desired: 1})
		w.small("web", 2)
		w.start(quickly, "--max-pod-eviction-time=10s")
		w.core.Intercept(func(request kube.Request) error {
			if request.GetSubresource() == "eviction" {
				return errors.New("denied by a webhook")
			}
			return nil
		})
		w.pass(time.Hour)
		w.Len(w.events("ScaleDownFailed", ""), 4)
		w.core.Intercept(nil)
		w.pass(25 * time.Minute)
		w.Empty(w.Machines("web"))
	})
}

// The stock rules let a system pod go once it is old, without a look at its annotation.
func TestAnOldSystemPodThatIsNotSafeToEvictKeepsItsNode(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(awssim.Group{Name: "web", Max: 9, Desired: 2})
		w.small("dns", 2, annotated("safe-to-evict", "false"), func(pod *corev1.Pod) { pod.Namespace = metav1.NamespaceSystem })
		peak := w.peak(func() int { return len(w.marked()) })
		w.start(quickly, "--blocking-system-pod-distruption-timeout=1m")
		w.pass(4 * settle)
		w.Zero(peak())
	})
}

func TestTheStockAutoscalersSoftTaintIsLifted(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(awssim.Group{Name: "web", Min: 1, Max: 9, Desired: 2})
		w.spoil("web", func(node *corev1.Node) {
			node.Spec.Taints = []corev1.Taint{{Key: "DeletionCandidateOfClusterAutoscaler", Effect: corev1.TaintEffectPreferNoSchedule}}
		})
		w.start(quickly)
		w.pass(settle)
		w.Len(w.nodes(), 1)
		w.Empty(w.nodes()[0].Spec.Taints)
		w.Empty(w.complaints())
	})
}

func TestBoundsForNoGroupAreReported(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(awssim.Group{Name: "web", Max: 9})
		w.start()
		w.Configure(func(s *settings.Settings) {
			s.Bounds = map[string]settings.Range{"openshift-machine-api/web": {Max: 2}, "openshift-machine-api/wbe": {Max: 2}}
		})
		w.pass(time.Minute)
		w.Contains(w.status().Message, "openshift-machine-api/wbe")
		w.NotContains(w.status().Message, "openshift-machine-api/web")
	})
}
