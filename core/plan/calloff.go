package plan

import (
	"cmp"
	"slices"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
)

// callOff looks again at the removals under way, since a drain may take many minutes.
func (p *planner) callOff() {
	if len(p.Leaving) == 0 {
		return
	}
	p.plan.CalledOff = map[string]string{}
	volumes, left := p.localVolumes(), p.remaining()
	for _, n := range p.nodes {
		removal, removing := p.Leaving[n.Name]
		if !removing {
			continue
		}
		reason := cmp.Or(p.halted(n), volumes.on(n.Node), newcomer(n, removal))
		if n.group != nil && !n.machine.Deleting {
			// Only as many are called off as the minimums need.
			left.change(n, p.amountOf(n.Node), 1)
			if reason = cmp.Or(reason, p.needed(left, n)); reason == "" {
				left.change(n, p.amountOf(n.Node), -1)
			}
		}
		if reason != "" {
			p.plan.CalledOff[n.Name] = reason
		}
	}
}

func (p *planner) halted(n *node) string {
	switch {
	case !p.Settings.ScaleDown.Enabled:
		return "scale-down has been turned off"
	case !p.plan.Healthy:
		return "too many Nodes are unready"
	case n.group != nil && n.group.Frozen != "":
		return "its group is frozen: " + n.group.Frozen
	}
	return ""
}

// newcomer tells of a pod that tolerates the taint, or was bound by hand. The drain looks for those only until the Node is empty.
func newcomer(n *node, removal Removal) string {
	for _, pod := range n.pods {
		if mustMove(pod) && pod.NodeName != "" && !slices.ContainsFunc(removal.Pods, func(planned *fit.Pod) bool { return planned.UID == pod.UID }) {
			return "pod " + pod.Namespace + "/" + pod.Name + " has arrived since the plan"
		}
	}
	return ""
}
