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

func (w *world) priorities(text string) {
	w.Apply(&corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "cluster-autoscaler-priority-expander"}, Data: map[string]string{"priorities": text},
	})
}

func priced(price string) map[string]string {
	return map[string]string{"outrigger/price-per-hour": price}
}

func TestExpanders(t *testing.T) {
	scenarios(t, map[string][]int{
		"least-waste":          {0, 0, 2, 0},
		"least-nodes":          {0, 0, 0, 1},
		"price":                {0, 5, 0, 0},
		"priority":             {4, 3, 0, 0},
		"most-pods":            {0, 5, 0, 0},
		"priority,least-nodes": {0, 5, 0, 0},
		"most-pods,price":      {0, 5, 0, 0},
	}, func(w *world, want []int) {
		expander := w.variant()
		w.aws(
			awssim.Group{Name: "a-small", Max: 4, Tags: priced("0.1")},
			awssim.Group{Name: "b-cheap", Max: 9, InstanceType: "r5.xlarge", Tags: priced("0.05")},
			awssim.Group{Name: "c-snug", Max: 9, InstanceType: "c5.2xlarge", Tags: priced("0.34")},
			awssim.Group{Name: "d-huge", Max: 9, InstanceType: "m5.8xlarge", Tags: priced("1.5")})
		if w.priorities("50: [small]\n10: [cheap]"); expander != "priority" {
			w.priorities("50: [cheap]\n10: ['.*']")
		}
		w.large("web", 10)
		w.start("--expander=" + expander)
		w.pass(settle)
		w.Equal(want, w.Sizes("a-small", "b-cheap", "c-snug", "d-huge"))
		w.Equal(10, w.Serving("web"))
	})
}

func TestTheRandomExpanderUsesEveryGroup(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(zonal(0, 40, 0, 0)...)
		w.start("--expander=random")
		for i := range 40 {
			w.large("web", i+1)
			w.pass(3 * time.Second)
		}
		w.Equal(40, w.machineCount())
		w.NotContains(w.Sizes("a", "b"), 0)
	})
}

func TestPrioritiesAsPeopleTypeThem(t *testing.T) {
	scenarios(t, map[string]string{
		"a BOM and CRLF": "\ufeff10:\r\n  - ^a$\r\n50:\r\n  - ^b$\r\n",
		"quoted numbers": "'9': [^a$]\n\"50\": [^b$]",
		"negative":       "-5: [^a$]\n-1: [^b$]",
	}, func(w *world, text string) {
		w.aws(zonal(0, 9, 0, 0)...)
		w.priorities(text)
		w.large("web", 1)
		w.start("--expander=priority")
		w.pass(settle)
		w.Equal([]int{0, 1}, w.Sizes("a", "b"))

		w.priorities("50: ['(']")
		w.large("web", 2)
		w.pass(settle)
		w.Equal([]int{0, 2}, w.Sizes("a", "b"), "a bad edit keeps the last good priorities")
		w.Contains(w.status().Message, "cluster-autoscaler-priority-expander")
	})
}

func TestASoldOutGroupIsBackedOffAndTheNextBestTriedAtOnce(t *testing.T) {
	scenario(t, func(w *world) {
		account, _ := w.aws(awssim.Group{Name: "spot", Max: 9, LaunchDelay: 2 * time.Second, LaunchError: awssim.SoldOut}, awssim.Group{Name: "steady", Max: 9})
		w.priorities("50: [spot]\n10: [steady]")
		w.large("web", 3)
		w.start("--expander=priority")
		w.pass(15 * time.Second)
		w.Equal([]int{0, 3}, w.Sizes("spot", "steady"))
		w.pass(time.Minute)
		w.Zero(account.Group("spot").Desired)
		w.Contains(w.events("ScaleUpFailed", "")[0], "sufficient m5.large capacity")
		w.Equal(1.0, w.metric("node_group_backoff_status", "spot"))
		w.EqualValues("Backoff", w.status().NodeGroups[0].ScaleUp.Status)

		account.Update("spot", func(g *awssim.Group) { g.LaunchError = "" })
		w.large("web", 4)
		w.pass(5 * time.Minute)
		w.Equal([]int{0, 4}, w.Sizes("spot", "steady"))
		w.large("web", 5)
		w.pass(settle)
		w.Equal([]int{1, 4}, w.Sizes("spot", "steady"))
	})
}

func TestASoldOutGroupGivesItsShareOfTheCapBack(t *testing.T) {
	scenario(t, func(w *world) {
		account, _ := w.aws(awssim.Group{Name: "a", Max: 9, LaunchDelay: 2 * time.Second, LaunchError: awssim.SoldOut}, awssim.Group{Name: "b", Max: 9})
		peak := w.peak(func() int { return account.Group("a").Desired + account.Group("b").Desired })
		w.large("web", 5)
		w.start("--max-nodes-total=3")
		w.pass(30 * time.Second)
		w.Equal([]int{0, 3}, w.Sizes("a", "b"))
		w.Equal(3, peak())
	})
}

func TestARefusedOrderGoesToTheNextBest(t *testing.T) {
	scenario(t, func(w *world) {
		first, _ := w.aws(awssim.Group{Name: "a", Max: 9})
		w.aws(awssim.Group{Name: "b", Max: 9})
		first.Deny("SetDesiredCapacity")
		w.large("web", 2)
		w.start()
		w.pass(5 * time.Second)
		w.Equal([]int{0, 2}, w.Sizes("a", "b"))
		w.Contains(w.events("ScaleUpFailed", "")[0], "SetDesiredCapacity")
	})
}

func TestAMachineThatNeverJoinsIsRemoved(t *testing.T) {
	scenario(t, func(w *world) {
		account, _ := w.aws(awssim.Group{Name: "a", Max: 9}, awssim.Group{Name: "b", Max: 9})
		w.OnJoin(func(machine rig.Machine, _ *corev1.Node) bool { return machine.Group != "a" })
		w.large("web", 2)
		w.start("--max-node-provision-time=3m")
		w.pass(170 * time.Second)
		w.Equal([]int{2, 0}, w.Sizes("a", "b"))
		w.Equal(2.0, w.metric("nodes_count", "unregistered"))
		w.pass(settle)
		w.Equal([]int{0, 2}, w.Sizes("a", "b"))
		w.Len(account.Terminated(), 2)
		w.Equal(2, w.Serving("web"))
		w.Equal(2.0, w.metric("old_unregistered_nodes_removed_count"))
		w.Equal(1.0, w.metric("failed_scale_ups_total", "timeout"))
	})
}

func TestAMachineWhoseNodeHasNoProviderIDIsKept(t *testing.T) {
	scenario(t, func(w *world) {
		account, _ := w.aws(awssim.Group{Name: "web", Max: 2, Desired: 2})
		w.OnJoin(func(_ rig.Machine, node *corev1.Node) bool {
			node.Name, node.Spec.ProviderID = "ip-"+node.Name[len(node.Name)-6:], ""
			return true
		})
		w.Apply(kube.Replicas(2, kube.Pod("web", "1500m", "1Gi")))
		w.start(quickly, "--max-node-provision-time=1m")
		w.pass(3 * settle)
		w.Empty(account.Terminated())
		w.Contains(w.status().Message, "providerID")
	})
}
