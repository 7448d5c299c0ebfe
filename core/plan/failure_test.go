package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
	"github.com/outrigger-autoscaler/outrigger/core/plan"
	"github.com/outrigger-autoscaler/outrigger/core/remote"
	"github.com/outrigger-autoscaler/outrigger/core/settings"
)

// oneMachine is a group of one machine that has no Node, and a pending pod. Its function plans after a wait.
func oneMachine(t *testing.T, least int, failure *remote.Failure) (*plan.Input, func(time.Duration) *plan.Plan) {
	scheduler, _ := schedulers(t)
	template := &corev1.Node{Status: corev1.NodeStatus{Allocatable: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1")}}}
	group := &remote.Group{ID: "rack", Min: least, Max: 9, Target: 1, Template: template, Machines: []remote.Machine{{ProviderID: "test://host", Failure: failure}}}
	input := &plan.Input{Now: time.Now(), Settings: settings.Default(), Providers: []plan.Provider{{Name: "test", State: &remote.State{Known: true, Groups: []*remote.Group{group}}}}}
	input.Cluster.Pods = []*fit.Pod{fit.NewPod(&corev1.Pod{Status: corev1.PodStatus{Conditions: []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable},
	}}})}
	var memory plan.Memory
	return input, func(wait time.Duration) *plan.Plan {
		input.Now = input.Now.Add(wait)
		return plan.Make(scheduler, &memory, *input)
	}
}

func TestAFailedMachineAtTheMinimumBlocksItsGroupOnlyForTheBackoff(t *testing.T) {
	_, after := oneMachine(t, 1, &remote.Failure{Code: "NoPower"})
	assert.Empty(t, after(0).Orders)
	assert.Len(t, after(6*time.Minute).Orders, 1)
}

func TestAFailedMachineThatCouldBeGivenUpGoesBeforeMoreAreOrdered(t *testing.T) {
	_, after := oneMachine(t, 0, &remote.Failure{Code: "NoPower"})
	after(0)
	made := after(6 * time.Minute)
	assert.Empty(t, made.Orders)
	assert.Len(t, made.Cleanups, 1)
}

// The loop tracks one write for each group. A second would hide the first from the limits.
func TestAGroupIsNotGrownAndCleanedUpAtOnce(t *testing.T) {
	_, after := oneMachine(t, 0, nil)
	after(0)
	after(16 * time.Minute)
	made := after(6 * time.Minute)
	assert.Equal(t, 1, len(made.Orders)+len(made.Cleanups))
}

func TestAHostThatReturnsToItsOldNodeIsAwaitedUntilItsTaintIsLifted(t *testing.T) {
	for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable, corev1.TaintNodeNetworkUnavailable} {
		input, after := oneMachine(t, 0, nil)
		after(0)
		input.Cluster.Nodes = []*corev1.Node{{
			Spec:   corev1.NodeSpec{ProviderID: "test://host", Taints: []corev1.Taint{{Key: key, Effect: corev1.TaintEffectNoExecute}}},
			Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
		}}
		input.Cluster.Nodes[0].Name = "host"
		assert.Empty(t, after(time.Minute).Orders, key)
	}
}
