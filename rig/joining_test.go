package rig_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

func TestAProvisionTimeOfZeroCostsNoMachine(t *testing.T) {
	scenario(t, func(w *world) {
		account, _ := w.aws(awssim.Group{Name: "web", Max: 9, Tags: map[string]string{
			"k8s.io/cluster-autoscaler/node-template/autoscaling-options/maxnodeprovisiontime": "0s",
		}})
		w.large("web", 2)
		w.start()
		w.pass(settle)
		w.Equal(2, w.Serving("web"))
		w.Empty(account.Terminated())
	})
}

func TestAnUnfilledSlotIsNotTakenForAnUnmanagedNode(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(awssim.Group{Name: "web", Max: 9, LaunchDelay: 10 * time.Hour})
		unmanaged := kube.Node("unmanaged", 2, 8<<30, nil)
		unmanaged.Spec.Taints = []corev1.Taint{{Key: "reserved", Effect: corev1.TaintEffectNoSchedule}}
		w.Apply(unmanaged)
		w.large("web", 2)
		w.start("--max-node-provision-time=1m")
		w.pass(30 * time.Second)
		w.EqualValues(2, w.metric("node_group_target_count", "web"))
		w.pass(settle)
		w.Zero(w.metric("node_group_target_count", "web"))
		w.Empty(w.status().Message)
	})
}
