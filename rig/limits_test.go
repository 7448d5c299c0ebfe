package rig_test

import (
	"errors"
	"testing"
	"time"

	"github.com/outrigger-autoscaler/outrigger/core/settings"
	"github.com/outrigger-autoscaler/outrigger/providers/aws"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
	"github.com/outrigger-autoscaler/outrigger/rig"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

func gpuGroup(size int) awssim.Group {
	return awssim.Group{Name: "gpu", Max: 9, Desired: size, InstanceType: "g4dn.xlarge", Tags: map[string]string{rig.LabelTag + aws.GPUs.Label: "t4"}}
}

func TestMaximumsCountUnmanagedAndBootingNodes(t *testing.T) {
	type row struct {
		flag, reason string
		want         int
	}
	// The control plane has 12 cores and 46 GiB, and each new Node 4 cores and 15.4 GiB.
	scenarios(t, map[string]row{
		"nodes":  {"--max-nodes-total=5", "max total nodes", 2},
		"cores":  {"--cores-total=0:27", "cpu limit", 3},
		"memory": {"--memory-total=0:110", "memory limit", 4},
		// Four would fit if they had only the memory that the template promises.
		"memory, closely": {"--memory-total=0:106", "memory limit", 3},
		"GPUs":            {"--gpu-total=t4:0:5", "t4 limit", 5},
	}, func(w *world, c row) {
		w.controlPlane()
		w.aws(gpuGroup(0))
		peak := w.peak(w.machineCount)
		w.small("train", 8, withGPU)
		w.start(c.flag)
		for range 6 {
			w.pass(12 * time.Second)
			w.crash()
		}
		w.pass(settle)
		w.Equal(c.want, peak())
		w.Contains(w.refusal("train"), c.reason)
	})
}

func TestTheCapHoldsWhenTheCoreRestartsWhileAProviderIsDown(t *testing.T) {
	scenario(t, func(w *world) {
		_, server := w.aws(awssim.Group{Name: "slow", Max: 3, BootTime: 5 * time.Minute})
		w.aws(awssim.Group{Name: "other", Max: 9})
		peak := w.peak(w.machineCount)
		w.large("web", 3)
		w.start("--max-nodes-total=5")
		w.until("machines are ordered", func() bool { return w.machineCount() == 3 })
		server.Kill()
		w.crash()
		w.large("web", 9)
		w.pass(settle)
		w.Equal([]int{3, 2}, w.Sizes("slow", "other"))
		w.crash()
		w.pass(3 * settle)
		server.Start()
		w.pass(settle)
		w.Equal(5, peak())
		w.Equal(5, w.Serving("web"))
	})
}

func TestNothingIsOrderedUnderACapThatCannotBeRecorded(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(awssim.Group{Name: "web", Max: 9})
		w.start("--max-nodes-total=5")
		w.core.Intercept(func(request kube.Request) error {
			if request.Matches("update", "configmaps") {
				return errors.New("forbidden")
			}
			return nil
		})
		w.large("web", 2)
		w.pass(time.Minute)
		w.Zero(w.machineCount())
		w.Positive(w.logged("cannot be written"))
		w.core.Intercept(nil)
		w.pass(time.Minute)
		w.Equal(2, w.machineCount())
	})
}

func TestALostReplyBuysNothingTwice(t *testing.T) {
	scenario(t, func(w *world) {
		account, _ := w.aws(awssim.Group{Name: "a", Max: 9}, awssim.Group{Name: "b", Max: 9})
		account.LoseReply("SetDesiredCapacity")
		w.large("web", 3)
		w.start()
		w.pass(settle)
		w.Equal(3, account.Launched())
	})
}

func TestALoweredCapEvictsNothing(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(awssim.Group{Name: "web", Max: 9, Desired: 4})
		w.large("web", 4)
		w.start(quickly)
		w.pass(time.Minute)
		w.flags(quickly, "--max-nodes-total=2")
		w.large("web", 6)
		w.pass(settle)
		w.Equal(4, w.machineCount())
		w.Empty(w.Losses())
	})
}

func TestMachineAutoscalersBoundAGroupLive(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(awssim.Group{Name: "web", Max: 9})
		w.start(quickly)
		for _, step := range []struct{ least, most, pods, want int }{{0, 2, 6, 2}, {0, 4, 6, 4}, {3, 4, 0, 3}} {
			w.Configure(func(s *settings.Settings) {
				s.Bounds = map[string]settings.Range{"openshift-machine-api/web": {Min: int64(step.least), Max: int64(step.most)}}
			})
			w.large("web", step.pods)
			w.pass(settle)
			w.Equal(step.want, w.machineCount())
		}
	})
}

func TestAGroupIsRaisedToItsMinimumOnRequest(t *testing.T) {
	scenarios(t, map[string]int{"--enforce-node-group-min-size=false": 1, "--enforce-node-group-min-size": 3}, func(w *world, want int) {
		w.aws(awssim.Group{Name: "web", Max: 9, Desired: 1})
		w.start(quickly, w.variant())
		w.Configure(func(s *settings.Settings) { s.Bounds = map[string]settings.Range{"web": {Min: 3, Max: 5}} })
		w.pass(2 * settle)
		w.Equal(want, w.machineCount())
		w.Empty(w.Losses())
	})
}

func TestMinimumsHold(t *testing.T) {
	scenarios(t, map[string]int{
		"--cores-total=20:99": 2, "--memory-total=90:999": 3, "--gpu-total=t4:4:9": 4, "--scale-down-enabled=false": 6, "--max-nodes-total=0": 1,
	}, func(w *world, want int) {
		w.controlPlane()
		group := gpuGroup(6)
		group.Min = 1
		w.aws(group)
		w.start(quickly, w.variant())
		w.pass(2 * settle)
		w.Equal(want, w.machineCount())
	})
}
