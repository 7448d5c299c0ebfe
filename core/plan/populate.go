package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
	"github.com/outrigger-autoscaler/outrigger/internal/overlay"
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
			object := n.Node
			if labels := p.awaitedLabels(n); len(labels) > 0 {
				object = new(*object)
				object.Labels = overlay.Map(n.Labels, labels)
			}
			n.simulated = p.simulation.Add(object, n.pods)
			if n.simulated.Lent = n.lent; n.state == ready {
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

// dropAwaitedLabels shows each Node as it is. A pending pod can wait for a label, but none is evicted in the hope of one.
func (p *planner) dropAwaitedLabels() {
	for _, n := range p.nodes {
		if hoped := n.simulated; n.state == ready && hoped.Node != n.Node {
			p.simulation.Remove(hoped)
			n.simulated = p.simulation.Add(n.Node, hoped.Pods)
			n.simulated.Lent, p.promised[n.simulated] = n.lent, p.promised[hoped]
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

// started is a Node as it will be once it has started.
func (p *planner) started(n *node) (*corev1.Node, []*fit.Pod) {
	later, predicted := *n.Node, n.group.predicted
	later.Labels, later.Spec.Taints = overlay.Map(predicted.Labels, n.Labels), predicted.Spec.Taints
	later.Status.Allocatable = overlay.Map(predicted.Status.Allocatable, nil)
	for name, has := range n.Status.Allocatable {
		if !has.IsZero() {
			later.Status.Allocatable[name] = has
		}
	}
	own := slices.DeleteFunc(slices.Clone(n.pods), func(pod *fit.Pod) bool { return pod.Kind.Daemon || pod.Kind.Mirror })
	return &later, append(own, n.group.daemons...)
}
