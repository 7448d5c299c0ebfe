package plan_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
	"github.com/outrigger-autoscaler/outrigger/core/observe"
	"github.com/outrigger-autoscaler/outrigger/core/plan"
	"github.com/outrigger-autoscaler/outrigger/core/remote"
	"github.com/outrigger-autoscaler/outrigger/core/settings"
)

// scene is a cluster with pending pods, for both the planner and the reference.
type scene struct {
	plan.Input
	plain   reference
	pending map[string]*corev1.Pod
}

func drawScene(t *rapid.T, plain reference, groups int) scene {
	s := scene{Input: plan.Input{Now: time.Now(), Settings: settings.Default()}, plain: plain, pending: map[string]*corev1.Pod{}}
	s.plain.pods = map[string]*corev1.Pod{}
	s.Settings.ScaleUp.Balance = rapid.Bool().Draw(t, "balance")
	state := &remote.State{Known: true}
	for i := range groups {
		state.Groups = append(state.Groups, &remote.Group{ID: fmt.Sprint("group-", i), Max: rapid.IntRange(1, 20).Draw(t, "max"), Template: drawNode(t, "shape")})
	}
	s.Providers, s.Cluster = []plan.Provider{{Name: "test", State: state}}, observe.Snapshot{}
	for i := range rapid.IntRange(0, 4).Draw(t, "nodes") {
		s.Cluster.Nodes = append(s.Cluster.Nodes, drawNode(t, fmt.Sprint("node-", i)))
	}
	s.plain.nodes = slices.Clone(s.Cluster.Nodes)
	for _, workload := range rapid.SliceOfN(rapid.Custom(drawPod), 1, 4).Draw(t, "workloads") {
		workload.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}}
		for range rapid.IntRange(1, 9).Draw(t, "replicas") {
			pod := replica(workload, len(s.pending))
			s.pending[pod.Name], s.Cluster.Pods = pod, append(s.Cluster.Pods, fit.NewPod(pod))
		}
	}
	return s
}

func TestEveryPlacementIsValidAndNoNodeIsNeedless(t *testing.T) {
	scheduler, handle := schedulers(t)
	rapid.Check(t, func(t *rapid.T) {
		s := drawScene(t, reference{handle: handle}, rapid.IntRange(1, 4).Draw(t, "groups"))
		s.Settings.Limits.MaxNodes = rapid.IntRange(0, 15).Draw(t, "cap")
		made := plan.Make(scheduler, &plan.Memory{}, s.Input)

		// Plain simulation of the same pods in the same order buys a Node only for a pod that fits no other.
		bought := 0
		for _, placement := range made.Placements {
			pod, name := s.pending[placement.Pod.Name], placement.Node.Name
			require.NotNil(t, pod, "a pod is placed twice")
			if fitting := s.plain.fitting(pod); !slices.Contains(fitting, name) {
				require.Empty(t, fitting, "%s needs no new Node", pod.Name)
				require.False(t, slices.ContainsFunc(s.plain.nodes, func(n *corev1.Node) bool { return n.Name == name }), "%s does not fit %s", pod.Name, name)
				require.True(t, s.plain.fitsNew(pod, placement.Node.Node, name), "%s does not fit its new Node", pod.Name)
				bought++
			}
			s.plain.bind(pod, name)
			delete(s.pending, pod.Name)
		}
		targets := map[string]int{}
		for _, order := range made.Orders {
			require.LessOrEqual(t, order.To, order.Max)
			bought, targets[order.Group.ID] = bought-(order.To-order.From), order.To
		}
		require.Zero(t, bought, "the orders are for exactly the Nodes that were needed")
		limit := s.Settings.Limits.MaxNodes
		if limit > 0 {
			require.LessOrEqual(t, len(s.plain.nodes), max(limit, len(s.Cluster.Nodes)))
		}

		for _, pod := range s.pending {
			require.Empty(t, s.plain.fitting(pod), "%s is left pending beside a Node with room", pod.Name)
			for _, g := range s.Providers[0].Groups {
				if targets[g.ID] < g.Max && (limit == 0 || len(s.plain.nodes) < limit) {
					require.False(t, s.plain.fitsNew(pod, g.Template, "new"), "%s is left pending though %s could grow", pod.Name, g.ID)
				}
			}
		}
	})
}

// An order must not be followed by another for the same pods while its machines boot.
func TestAPlanIsNotAddedTo(t *testing.T) {
	scheduler, handle := schedulers(t)
	rapid.Check(t, func(t *rapid.T) {
		s := drawScene(t, reference{handle: handle}, rapid.IntRange(1, 4).Draw(t, "groups"))
		var memory plan.Memory
		for _, order := range plan.Make(scheduler, &memory, s.Input).Orders {
			groups := s.Providers[0].Groups
			groups[slices.IndexFunc(groups, func(g *remote.Group) bool { return g.ID == order.Group.ID })].Target = order.To
		}
		// Nodes that arrive together are new domains from the start, which may ask more of a spread than one after another did.
		if !slices.ContainsFunc(s.Cluster.Pods, func(pod *fit.Pod) bool { return len(s.pending[pod.Name].Spec.TopologySpreadConstraints) > 0 }) {
			require.Empty(t, plan.Make(scheduler, &memory, s.Input).Orders)
		}
	})
}
