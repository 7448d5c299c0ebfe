package plan

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
)

// populate fills the simulation with the Nodes that stay and those on their way, and adds up the cluster's size.
func (p *planner) populate() {
	for _, g := range p.groups {
		p.predict(g)
	}
	for _, n := range p.nodes {
		p.plan.Size.add(p.amountOfNode(n), 1)
		switch {
		case n.state == leaving:
			for _, pod := range n.pods {
				if mustMove(pod) {
					p.unbound = append(p.unbound, pod)
				}
			}
		case n.state == starting && n.group != nil && n.group.predicted != nil:
			n.simulated = p.simulation.Add(p.started(n))
			p.opened(n.simulated, n.group)
		default:
			if n.simulated = p.simulation.Add(n.Node, n.pods); n.state == ready {
				p.opened(n.simulated, n.group)
			}
		}
	}
	for _, g := range p.groups {
		p.plan.Size.add(g.each, g.awaited+g.Doubt)
		// The bound is against a provider that gives a target of billions.
		for i := 0; i < min(g.awaited-g.hopeless, len(p.unbound)) && g.template != nil; i++ {
			p.opened(p.simulation.Grow(g.template), g)
		}
	}
	for _, groups := range p.unheardOf() {
		for _, amount := range groups {
			p.plan.Size.add(amount, 1)
		}
	}
}

func (p *planner) opened(n *fit.Node, g *group) {
	if p.open = append(p.open, n); g != nil {
		p.owners[n] = g.key
	}
}

func mustMove(pod *fit.Pod) bool {
	return !pod.Kind.Daemon && !pod.Kind.Mirror && pod.DeletionTimestamp == nil
}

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
	bare := p.simulation.Template(g.predicted, nil, like)
	for _, daemon := range p.Cluster.Daemons {
		if p.simulation.Probe(daemon).Suits(bare) {
			g.daemons = append(g.daemons, daemon)
		}
	}
	g.template = p.simulation.Template(g.predicted, g.daemons, like)
}

// learn adds what all the live Nodes have and the template lacks, and promises no more room than the least of them has.
func learn(predicted *corev1.Node, live []*node, passing func(corev1.Taint) bool) {
	labels, allocatable := maps.Clone(live[0].Labels), maps.Clone(live[0].Status.Allocatable)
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
	predicted.Labels, predicted.Status.Capacity = merged(labels, predicted.Labels), merged(live[0].Status.Capacity, predicted.Status.Capacity)
	predicted.Status.Allocatable = merged(allocatable, predicted.Status.Allocatable)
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

func merged[M ~map[K]V, K comparable, V any](base, over M) M {
	all := make(M, len(base)+len(over))
	maps.Copy(all, base)
	maps.Copy(all, over)
	return all
}

// started is a Node as it will be once it has started.
func (p *planner) started(n *node) (*corev1.Node, []*fit.Pod) {
	later, predicted := *n.Node, n.group.predicted
	later.Labels, later.Spec.Taints = merged(predicted.Labels, n.Labels), predicted.Spec.Taints
	later.Status.Allocatable = merged(predicted.Status.Allocatable, nil)
	for name, has := range n.Status.Allocatable {
		if !has.IsZero() {
			later.Status.Allocatable[name] = has
		}
	}
	own := slices.DeleteFunc(slices.Clone(n.pods), func(pod *fit.Pod) bool { return pod.Kind.Daemon || pod.Kind.Mirror })
	return &later, append(own, n.group.daemons...)
}
