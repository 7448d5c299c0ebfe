package rig_test

import (
	"testing"

	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
)

func TestGroupsOfOneIDAreNamedWithTheirProviders(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(awssim.Group{Name: "a"}, awssim.Group{Name: "web", Min: 3, Max: 3, Desired: 3})
		w.aws(awssim.Group{Name: "b"}, awssim.Group{Name: "web", Max: 1})
		w.large("web", 5, inPool("web"))
		w.start()
		w.pass(settle)

		const first, second = "aws-a:8086/web", "aws-b:8086/web"
		targets := map[string]int{}
		for _, g := range w.status().NodeGroups {
			targets[g.Name] = g.Health.CloudProviderTarget
			w.EqualValues(g.Health.CloudProviderTarget, w.metric("node_group_target_count", g.Name), g.Name)
		}
		w.Equal(map[string]int{"a": 0, "b": 0, first: 3, second: 1}, targets)
		w.Equal([]string{"pod triggered scale-up: [{" + second + " 0->1 (max: 1)}]"}, w.events("TriggeredScaleUp", "web"))
		w.Contains(w.refusal("web"), first+", "+second+": ")
	})
}
