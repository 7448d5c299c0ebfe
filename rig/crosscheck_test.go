package rig_test

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
	"github.com/outrigger-autoscaler/outrigger/rig"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

// countLists counts those that a core makes of a resource once its watches have begun.
func (w *world) countLists(resource string) *atomic.Int32 {
	w.pass(5 * time.Second)
	var lists atomic.Int32
	w.core.Intercept(func(request kube.Request) error {
		if request.Matches("list", resource) {
			lists.Add(1)
		}
		return nil
	})
	return &lists
}

func TestRemovalsThatEndTogetherListVolumesOnce(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(awssim.Group{Name: "web", Max: 9, Desired: 6})
		w.start(quickly)
		lists := w.countLists("persistentvolumes")
		w.pass(settle)
		w.Zero(w.machineCount())
		w.EqualValues(1, lists.Load())
	})
}

func TestCleanupsOfOnePlanListNodesOnce(t *testing.T) {
	scenario(t, func(w *world) {
		account, _ := w.aws(zonal(0, 9, 1, 1, 1)...)
		w.OnJoin(func(rig.Machine, *corev1.Node) bool { return false })
		w.start("--max-node-provision-time=1m")
		lists := w.countLists("nodes")
		w.pass(settle)
		w.Len(account.Terminated(), 3)
		w.EqualValues(1, lists.Load())
	})
}

// The list that let one Node go is too old to vouch for the next, however soon that is empty.
func TestAVolumeThatIsBoundUnseenAfterAnotherRemovalKeepsItsNode(t *testing.T) {
	const delay = "delay-deletion.cluster-autoscaler.kubernetes.io/balancer"
	scenario(t, func(w *world) {
		account, _ := w.aws(awssim.Group{Name: "web", Max: 9, Desired: 2})
		w.start(quickly)
		w.until("both are marked", func() bool { return len(w.marked()) == 2 })
		late := w.marked()[0]
		kube.Edit(w.Cluster, late, func(node *corev1.Node) { node.Annotations[delay] = "true" })
		var listed atomic.Bool
		w.core.Intercept(func(request kube.Request) error {
			if request.Matches("watch", "persistentvolumes") {
				return errors.New("stalled")
			}
			if request.Matches("list", "persistentvolumes") {
				listed.Store(true)
			}
			return nil
		})
		w.until("the other has been checked", listed.Load)
		w.volume("data", corev1.LabelHostname, late.Labels[corev1.LabelHostname], true)
		kube.Edit(w.Cluster, late, func(node *corev1.Node) { delete(node.Annotations, delay) })
		w.pass(settle)
		w.Len(account.Terminated(), 1)
		w.NotNil(w.node(late.Name))
		w.Contains(w.events("ScaleDownFailed", late.Name)[0], "has stalled")
	})
}
