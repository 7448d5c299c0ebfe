package plan

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/drainability"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/drainability/rules"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/options"
	stock "sigs.k8s.io/cluster-autoscaler/pkg/utils/drain"
	"sigs.k8s.io/cluster-autoscaler/pkg/utils/gpu"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
)

// ScaleDownDisabled is the stock annotation that keeps a Node.
const ScaleDownDisabled = "cluster-autoscaler.kubernetes.io/scale-down-disabled"

// candidate is a little-used Node that nothing forbids removing, if its pods fit elsewhere.
type candidate struct {
	*node
	moving      []*fit.Pod
	utilization float64
	// known is for one that the last plan found unneeded, and rank is its group's size when its turn comes.
	known bool
	rank  int
}

// candidates are in the order of removal: those that cost no eviction, those
// whose time is already running, and then from the largest group so that groups stay balanced.
func (p *planner) candidates(budgets *budgets) []*candidate {
	down := p.Settings.ScaleDown
	drainable := rules.Default(options.NodeDeleteOptions{
		SkipNodesWithSystemPods: down.SkipSystemPods, SkipNodesWithLocalStorage: down.SkipLocalStorage,
		SkipNodesWithCustomControllerPods: down.SkipCustomControllerPods, BspDisruptionTimeout: down.SystemPodDisruptionTimeout,
	})
	drain := &drainability.DrainContext{RemainingPdbTracker: budgets, Timestamp: p.Now}
	volumes := p.localVolumes()
	order := func(a, b *candidate) int {
		return cmp.Or(trueFirst(len(a.moving) == 0, len(b.moving) == 0), trueFirst(a.known, b.known), cmp.Compare(b.rank, a.rank), cmp.Compare(a.utilization, b.utilization))
	}
	var all []*candidate
	for _, g := range p.groups {
		if g.Frozen != "" || g.Target <= g.min {
			continue
		}
		first := len(all)
		for _, n := range g.nodes {
			c := &candidate{node: n}
			if !p.littleUsed(c) {
				continue
			}
			if reason := cmp.Or(p.keptAnyway(n), volumes.on(n.Node), c.sortPods(drainable, drain)); reason != "" {
				p.plan.Kept[n.Name] = reason
				continue
			}
			_, c.known = p.memory.unneeded[n.UID]
			all = append(all, c)
		}
		slices.SortStableFunc(all[first:], order)
		for i, c := range all[first:] {
			if p.Settings.ScaleUp.Balance {
				c.rank = g.Target - g.counts.Leaving - i
			}
		}
	}
	slices.SortStableFunc(all, order)
	return all
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func (p *planner) littleUsed(c *candidate) bool {
	switch c.state {
	case unready:
		return p.Settings.ScaleDown.UnreadyEnabled
	case ready:
		if _, hasGPU := gpu.NodeHasGpuAllocatable(c.Node); hasGPU {
			c.utilization = p.share(c.node, gpu.DetectNodeGPUResourceName(c.Node))
			return c.utilization < c.group.options.GPUUtilizationThreshold || c.utilization == 0
		}
		c.utilization = max(p.share(c.node, corev1.ResourceCPU), p.share(c.node, corev1.ResourceMemory))
		return c.utilization < c.group.options.UtilizationThreshold || c.utilization == 0
	}
	return false
}

// share is how much of a resource the Node's pods request.
func (p *planner) share(n *node, name corev1.ResourceName) float64 {
	allocatable := n.Status.Allocatable[name]
	room, used := allocatable.AsApproximateFloat64(), 0.0
	for _, pod := range n.pods {
		request := pod.Kind.Request(name)
		if pod.Kind.Daemon && n.group.options.IgnoreDaemonSetsUtilization || pod.Kind.Mirror && p.Settings.ScaleDown.IgnoreMirrorPodsUtilization {
			room -= request
		} else {
			used += request
		}
	}
	if used == 0 {
		return 0
	}
	return used / max(room, used)
}

func (p *planner) keptAnyway(n *node) string {
	switch {
	case Disabled(n.Node):
		return "it is annotated " + ScaleDownDisabled
	case n.contested:
		return "it is not certain which machine it is"
	case p.promised[n.simulated]:
		return "pending pods are about to use it"
	case slices.ContainsFunc(n.pods, mustMove) && !p.rested(p.memory.drainRests[n.UID]):
		return "its last removal failed"
	}
	return ""
}

// Disabled reports whether the Node is annotated to be kept. Anything but a clear no keeps it.
func Disabled(n *corev1.Node) bool {
	value, has := n.Annotations[ScaleDownDisabled]
	return has && !strings.EqualFold(strings.TrimSpace(value), "false")
}

// sortPods lists the pods that must move, or says why one may not.
func (c *candidate) sortPods(drainable rules.Rules, drain *drainability.DrainContext) string {
	var object corev1.Pod
	for _, pod := range c.pods {
		object = pod.Object()
		switch status := drainable.Drainable(context.Background(), drain, &object, nil); {
		case status.Outcome == drainability.BlockDrain:
			return status.Error.Error()
		case status.Outcome == drainability.WaitForCompletion:
			return "pod " + pod.Name + " may be evicted only on completion"
		case !mustMove(pod):
		case stock.HasNotSafeToEvictAnnotation(&object): // the rules overlook this on an old system pod
			return "pod " + pod.Name + " is annotated as not safe to evict"
		case pod.Kind.Unsimulated != "":
			return "pod " + pod.Name + " has " + pod.Kind.Unsimulated + ", which is not simulated"
		default:
			c.moving = append(c.moving, pod)
		}
	}
	// Large pods are the hardest to place, and the order must not vary from plan to plan.
	slices.SortFunc(c.moving, func(a, b *fit.Pod) int {
		return cmp.Or(cmp.Compare(b.Kind.Memory, a.Kind.Memory), cmp.Compare(b.Kind.MilliCPU, a.Kind.MilliCPU), cmp.Compare(a.Name, b.Name))
	})
	return ""
}
