package plan

// remaining is what the cluster and each group will have once some Nodes have gone.
type remaining struct {
	size   Amount
	groups map[*group]int
}

// remaining leaves out the Nodes that are leaving.
func (p *planner) remaining() *remaining {
	left := &remaining{groups: map[*group]int{}}
	for _, g := range p.groups {
		left.groups[g] = g.Target - g.hopeless
	}
	for _, n := range p.nodes {
		if n.state != leaving {
			left.size.add(p.amountOf(n.Node), 1)
		} else if n.group != nil && !n.machine.Deleting {
			left.groups[n.group]--
		}
	}
	return left
}

func (r *remaining) change(n *node, amount Amount, by int) {
	r.size.add(amount, by)
	r.groups[n.group] += by
}

// needed names the minimum that losing the Node would pass, or is empty.
func (p *planner) needed(left *remaining, n *node) string {
	limits, size, lost := p.Settings.Limits, left.size, p.amountOf(n.Node)
	switch size.add(lost, -1); {
	case size.Cores < limits.Cores.Min:
		return "the cluster is at its minimum of cores"
	case size.Memory < limits.Memory.Min:
		return "the cluster is at its minimum of memory"
	case left.groups[n.group] <= n.group.min:
		return "its group is at its minimum"
	}
	for kind := range lost.GPUs {
		if size.GPUs[kind] < limits.GPUs[kind].Min {
			return "the cluster is at its minimum of " + kind
		}
	}
	return ""
}
