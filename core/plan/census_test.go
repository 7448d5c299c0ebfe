package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/core/observe"
	"github.com/outrigger-autoscaler/outrigger/core/plan"
	"github.com/outrigger-autoscaler/outrigger/core/remote"
	"github.com/outrigger-autoscaler/outrigger/core/settings"
)

func TestIDsThatEndAlikeStayInTheirGroups(t *testing.T) {
	scheduler, _ := schedulers(t)
	state := &remote.State{Known: true}
	for _, id := range []string{"booting", "joined"} {
		state.Groups = append(state.Groups, &remote.Group{ID: id, Max: 1, Target: 1, Machines: []remote.Machine{{ProviderID: "azure:///" + id + "/virtualMachines/0"}}})
	}
	node := &corev1.Node{Spec: corev1.NodeSpec{ProviderID: "azure:///joined/virtualMachines/0"}}
	node.Name = "node"
	made := plan.Make(scheduler, &plan.Memory{}, plan.Input{
		Now: time.Now(), Settings: settings.Default(), Providers: []plan.Provider{{Name: "azure", State: state}}, Cluster: observe.Snapshot{Nodes: []*corev1.Node{node}},
	})
	assert.Equal(t, plan.Counts{Unregistered: 1}, made.Groups[0].Counts)
	assert.Equal(t, plan.Counts{Unready: 1, Unneeded: 1}, made.Groups[1].Counts)
}
