package rig_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/core/settings"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
	"github.com/outrigger-autoscaler/outrigger/rig"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

func TestAGPUNodeIsJudgedByItsGPUsAlone(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(gpuGroup(2), awssim.Group{Name: "plain", Min: 1, Max: 1, Desired: 1, InstanceType: "m5.2xlarge"})
		w.start(quickly)
		for i, machine := range w.Machines("gpu") {
			pod := kube.Pod("busy", "3", "1Gi", annotated("safe-to-evict", "true"))
			if i == 0 {
				pod = kube.Pod("train", "10m", "10Mi", withGPU)
			}
			pod.Spec.NodeName = machine.Name
			w.Apply(pod)
		}
		w.pass(settle)
		w.Equal([]int{1, 1}, w.Sizes("gpu", "plain"))
		w.Equal(1, w.Serving("train"))
	})
}

func TestDaemonsCanBeLeftOutOfUtilization(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(awssim.Group{Name: "web", Max: 9, Desired: 2})
		w.Apply(kube.Daemons(kube.Pod("agent", "1500m", "100Mi")))
		w.start(quickly, "--ignore-daemonsets-utilization")
		w.pass(settle)
		w.Zero(w.machineCount())
	})
}

func TestADelayCanHoldForOneGroupAlone(t *testing.T) {
	scenarios(t, map[string]int{"--scale-down-delay-type-local": 0, "--scale-down-delay-type-local=false": 1}, func(w *world, want int) {
		w.aws(awssim.Group{Name: "idle", Max: 9, Desired: 1}, awssim.Group{Name: "web", Max: 9})
		w.large("web", 1, inPool("web"))
		w.start("--scale-down-unneeded-time=30s", w.variant())
		w.pass(settle)
		w.Equal([]int{want, 1}, w.Sizes("idle", "web"))
	})
}

func TestRemovalsAreSpacedByTheDelayAfterDelete(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(awssim.Group{Name: "web", Max: 9, Desired: 2})
		w.start(quickly, "--max-scale-down-parallelism=1 --scale-down-delay-after-delete=3m")
		w.pass(3 * time.Minute)
		w.Equal(1, w.machineCount())
		w.pass(time.Minute)
		w.Zero(w.machineCount())
	})
}

func TestANodeWithAStartupTaintIsWaitedFor(t *testing.T) {
	scenario(t, func(w *world) {
		account, _ := w.aws(awssim.Group{Name: "web", Max: 9})
		w.OnJoin(func(_ rig.Machine, node *corev1.Node) bool {
			node.Spec.Taints = []corev1.Taint{{Key: "example.com/no-network", Effect: corev1.TaintEffectNoSchedule}}
			return true
		})
		w.large("web", 1)
		w.start(quickly, "--startup-taint=example.com/no-network")
		w.pass(2 * settle)
		kube.Edit(w.Cluster, w.nodes()[0], func(node *corev1.Node) { node.Spec.Taints = nil })
		w.pass(settle)
		w.Equal(1, w.Serving("web"))
		w.Equal(1, account.Launched())
	})
}

func TestABadEditOfTheSettingsShowsInTheStatus(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(awssim.Group{Name: "web", Max: 9})
		w.start()
		w.pass(time.Minute)
		w.Configure(func(s *settings.Settings) { s.Problem = "spec.resourceLimits.cores: min is above max" })
		w.pass(15 * time.Second)
		w.Contains(w.status().Message, "min is above max")
	})
}
