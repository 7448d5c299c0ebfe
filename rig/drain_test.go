package rig_test

import (
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
	"github.com/outrigger-autoscaler/outrigger/rig"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

// draining runs two Nodes with two pods each, until one is marked for removal.
func (w *world) draining(edits ...edit) (rig.AWS, *rig.Server, *corev1.Node) {
	account, server := w.aws(awssim.Group{Name: "web", Max: 9, Desired: 2})
	w.small("web", 4, edits...)
	w.start(quickly, "--scale-down-delay-after-failure=1h")
	w.until("a Node is marked", func() bool { return len(w.marked()) > 0 })
	return account, server, w.marked()[0]
}

func TestADrainTaintsCordonsAndWaitsForThePods(t *testing.T) {
	scenario(t, func(w *world) {
		w.Apply(kube.Daemons(kube.Pod("agent", "10m", "10Mi", tolerating)))
		account, _, node := w.draining(stoppingIn(90))
		w.True(node.Spec.Unschedulable)
		w.Equal("ToBeDeletedByClusterAutoscaler", node.Spec.Taints[0].Key)
		w.pass(80 * time.Second)
		w.Empty(account.Terminated())
		w.pass(30 * time.Second)
		w.Equal([]string{node.Name}, account.Terminated())
		w.Equal(4, w.Serving("web"))
		w.Len(w.events("ScaleDown", "web-"), 2)
		w.Len(w.events("ScaleDown", node.Name), 1)
		w.Equal(2.0, w.metric("evicted_pods_total", "succeeded"))
		w.Equal(1.0, w.metric("scaled_down_nodes_total", "underutilized"))
	})
}

func TestADisruptionBudgetIsRespected(t *testing.T) {
	type row struct{ minAvailable, want int }
	scenarios(t, map[string]row{"one at a time": {7, 1}, "none": {8, 4}}, func(w *world, c row) {
		w.aws(awssim.Group{Name: "web", Max: 9, Desired: 4})
		w.Apply(kube.Budget("web", c.minAvailable), kube.Replicas(8, kube.Pod("web", "100m", "100Mi", readyAfter(10))))
		w.pass(20 * time.Second)
		mostDown := w.peak(func() int { return 8 - w.Serving("web") })
		w.start(quickly, "--max-drain-parallelism=4")
		w.pass(3 * settle)
		w.Equal(c.want, w.machineCount())
		w.Equal(8-c.minAvailable, mostDown())
		w.Empty(w.events("ScaleDownFailed", ""))
	})
}

func TestRemovalsRunInBoundedParallel(t *testing.T) {
	type row struct {
		flag       string
		pods, want int
	}
	scenarios(t, map[string]row{
		"drains":      {"--max-drain-parallelism=3", 9, 3},
		"by default":  {"", 9, 1},
		"empty Nodes": {"--max-scale-down-parallelism=4", 0, 4},
	}, func(w *world, c row) {
		w.aws(awssim.Group{Name: "web", Min: 1, Max: 9, Desired: 9})
		w.small("web", c.pods, stoppingIn(10))
		peak := w.peak(func() int { return len(w.marked()) })
		w.start(quickly, c.flag)
		w.pass(3 * settle)
		w.Equal(c.want, peak())
		w.Equal(1, w.machineCount())
	})
}

func TestAFailedRemovalIsUndone(t *testing.T) {
	type scene struct {
		*world
		account rig.AWS
		server  *rig.Server
		node    *corev1.Node
	}
	scenarios(t, map[string]func(scene){
		"a budget appears": func(s scene) { s.Apply(kube.Budget("web", 4)) },
		"many Nodes fail": func(s scene) {
			for _, name := range []string{"w", "x", "y", "z"} {
				node := kube.Node(name, 2, 8<<30, nil)
				node.CreationTimestamp.Time = time.Now().Add(-time.Hour)
				kube.SetReady(node, false)
				s.Apply(node)
			}
		},
		"a pod arrives": func(s scene) {
			s.Apply(kube.Pod("late", "10m", "10Mi", func(pod *corev1.Pod) { pod.Spec.NodeName = s.node.Name }))
		},
		"someone annotates the Node": func(s scene) {
			kube.Edit(s.Cluster, s.node, func(node *corev1.Node) {
				node.Annotations["cluster-autoscaler.kubernetes.io/scale-down-disabled"] = "true"
			})
		},
		"a local volume is bound": func(s scene) { s.volume("data", corev1.LabelHostname, s.node.Name, true) },
		"evictions are forbidden": func(s scene) {
			s.core.Intercept(func(request kube.Request) error {
				if request.GetSubresource() == "eviction" {
					return errors.New("forbidden")
				}
				return nil
			})
		},
		"the cluster is out of reach": func(s scene) {
			s.core.Intercept(func(kube.Request) error { return errors.New("connection refused") })
			s.pass(time.Minute)
			s.core.Intercept(nil)
		},
		"AWS refuses": func(s scene) {
			s.account.Deny("TerminateInstanceInAutoScalingGroup", "TerminateInstancesInAutoScalingGroup")
		},
		"the provider dies":            func(s scene) { s.server.Kill() },
		"scale-down is turned off":     func(s scene) { s.flags("--scale-down-enabled=false") },
		"the core crashes":             func(s scene) { s.flags("--scale-down-unneeded-time=1h"); s.crash() },
		"the core is stopped for good": func(s scene) { s.core.Stop() },
	}, func(w *world, interfere func(scene)) {
		account, server, node := w.draining()
		interfere(scene{w, account, server, node})
		w.pass(12 * time.Minute)
		w.Empty(account.Terminated())
		w.Zero(len(w.marked()), "Nodes that are still marked")
		w.Equal(4, w.Serving("web"))
		w.Zero(account.Launched())
	})
}

func TestAnOperatorsCordonOutlivesAFailedRemoval(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(awssim.Group{Name: "web", Max: 9, Desired: 1})
		w.start(quickly)
		kube.Edit(w.Cluster, w.nodes()[0], func(node *corev1.Node) { node.Spec.Unschedulable = true })
		w.until("it is tainted", func() bool { return len(w.nodes()[0].Spec.Taints) > 0 })
		w.flags("--scale-down-enabled=false")
		w.crash()
		w.pass(settle)
		w.Empty(w.nodes()[0].Spec.Taints)
		w.True(w.nodes()[0].Spec.Unschedulable)
	})
}

func TestACrashAtAnyMomentOfADrainLosesNothing(t *testing.T) {
	scenarios(t, map[string]time.Duration{
		"tainted": time.Second, "evicting": 10 * time.Second, "emptied": 26 * time.Second, "deleting": 27 * time.Second,
	}, func(w *world, after time.Duration) {
		account, _, _ := w.draining(stoppingIn(20))
		w.pass(after)
		w.crash()
		w.pass(2 * settle)
		w.Len(account.Terminated(), 1)
		w.Zero(account.Launched())
		w.Empty(w.marked())
		w.Equal(4, w.Serving("web"))
	})
}
