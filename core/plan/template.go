package plan

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
	"github.com/outrigger-autoscaler/outrigger/internal/overlay"
)

// predict corrects the provider's template by the group's Ready Nodes, for as long as it has any.
func (p *planner) predict(g *group) {
	var live []*node
	for _, n := range g.nodes {
		if n.state == ready {
			live = append(live, n)
		}
	}
	switch {
	case g.Template != nil:
		g.predicted = g.Template.DeepCopy()
	case len(live) > 0:
		g.predicted = &corev1.Node{}
	default:
		g.each.Nodes = 1
		return
	}
	g.predicted.Spec.Unschedulable = false
	g.predicted.Spec.Taints = slices.DeleteFunc(g.predicted.Spec.Taints, p.isPassing)
	like := ""
	if len(live) > 0 {
		like = live[0].Name
		learn(g.predicted, live, p.isPassing)
		g.daemons = slices.DeleteFunc(slices.Clone(live[0].pods), func(pod *fit.Pod) bool { return !pod.Kind.Mirror })
	}
	// A limit must hold even if the next machine is the group's largest kind.
	if g.each = p.amountOf(g.predicted); len(live) == 0 {
		g.each.Memory += g.each.Memory / 12 // a template errs low, by as much as the 7.5% that it allows for the kernel
	}
	for _, n := range live {
		g.each.raiseTo(p.amountOf(n.Node))
	}
	p.checkPromise(g, live)
	bare := p.simulation.Template(g.predicted, nil, like)
	for _, daemon := range p.Cluster.Daemons {
		if p.simulation.Probe(daemon.Kind).Suits(bare) {
			g.daemons = append(g.daemons, daemon)
		}
	}
	allowForDaemons(g, live)
	g.template = p.simulation.Template(g.predicted, g.daemons, like)
}

// allowForDaemons takes off what daemons use on every live Node beyond what their DaemonSets ask, as when a webhook adds a sidecar.
func allowForDaemons(g *group, live []*node) {
	if len(live) == 0 {
		return
	}
	milliCPU, memory := daemonRequests(live[0].pods)
	for _, n := range live[1:] {
		ownCPU, ownMemory := daemonRequests(n.pods)
		milliCPU, memory = min(milliCPU, ownCPU), min(memory, ownMemory)
	}
	askedCPU, askedMemory := daemonRequests(g.daemons)
	room := g.predicted.Status.Allocatable
	room[corev1.ResourceCPU] = *resource.NewMilliQuantity(room.Cpu().MilliValue()-max(milliCPU-askedCPU, 0), resource.DecimalSI)
	room[corev1.ResourceMemory] = *resource.NewQuantity(room.Memory().Value()-max(memory-askedMemory, 0), resource.BinarySI)
}

func daemonRequests(pods []*fit.Pod) (milliCPU, memory int64) {
	for _, pod := range pods {
		if pod.Kind.Daemon {
			milliCPU, memory = milliCPU+pod.Kind.MilliCPU, memory+pod.Kind.Memory
		}
	}
	return milliCPU, memory
}

// learn adds what all the live Nodes have and the template lacks, and promises no more room than the least of them has.
func learn(predicted *corev1.Node, live []*node, passing func(corev1.Taint) bool) {
	labels, allocatable := maps.Clone(live[0].Labels), maps.Clone(live[0].Status.Allocatable)
	// The CSI driver of a local disk labels each Node with its name.
	maps.DeleteFunc(labels, func(_, value string) bool { return value == live[0].Name })
	taints := slices.DeleteFunc(slices.Clone(live[0].Spec.Taints), passing)
	for _, n := range live[1:] {
		maps.DeleteFunc(labels, func(key, value string) bool { return n.Labels[key] != value })
		taints = slices.DeleteFunc(taints, func(t corev1.Taint) bool {
			return !slices.ContainsFunc(n.Spec.Taints, func(other corev1.Taint) bool { return t.MatchTaint(&other) })
		})
		for name, least := range allocatable {
			if has := n.Status.Allocatable[name]; has.Cmp(least) < 0 {
				allocatable[name] = has
			}
		}
	}
	predicted.Labels, predicted.Status.Capacity = overlay.Map(labels, predicted.Labels), overlay.Map(live[0].Status.Capacity, predicted.Status.Capacity)
	predicted.Status.Allocatable = overlay.Map(allocatable, predicted.Status.Allocatable)
	for name, least := range allocatable {
		if !least.IsZero() && least.Cmp(predicted.Status.Allocatable[name]) < 0 {
			predicted.Status.Allocatable[name] = least
		}
	}
	// One Node's taint may be someone's passing work on it. If it is not, the second Node shows that.
	if len(live) > 1 {
		predicted.Spec.Taints = append(predicted.Spec.Taints, taints...)
	}
}
