package plan

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
	"github.com/outrigger-autoscaler/outrigger/core/remote"
)

// scaleDown finds the Nodes that the cluster can do without all at once, and removes those that have been so for long enough.
func (p *planner) scaleDown() {
	unneededSince := map[types.UID]time.Time{}
	defer func() { p.memory.unneeded = unneededSince }()
	if !p.Settings.ScaleDown.Enabled || !p.plan.Healthy {
		return
	}
	budgets, err := newBudgets(p.Cluster.Budgets)
	if err != nil {
		p.plan.Problems = append(p.plan.Problems, "no Node is removed while a PodDisruptionBudget cannot be read: "+err.Error())
		return
	}
	p.dropAwaitedLabels()
	var due []*candidate
	for _, c := range p.findUnneeded(p.candidates(budgets)) {
		p.plan.Counts.Unneeded++
		c.group.counts.Unneeded++
		wait := c.group.options.UnneededTime
		if c.state == unready {
			wait = c.group.options.UnreadyTime
		}
		if unneededSince[c.UID] = since(p.memory.unneeded, c.UID, p.Now); p.elapsed(unneededSince[c.UID], wait) {
			due = append(due, c)
		}
	}
	p.plan.Cooldown = !p.Settings.ScaleDown.LocalDelays && (p.resting(p.memory.last) || len(p.plan.Orders) > 0)
	if !p.plan.Cooldown {
		p.remove(due, budgets)
	}
}

func (p *planner) resting(last activity) bool {
	down := p.Settings.ScaleDown
	return !p.elapsed(last.add, down.DelayAfterAdd) || !p.elapsed(last.delete, down.DelayAfterDelete) || !p.elapsed(last.failure, down.DelayAfterFailure)
}

// findUnneeded takes the candidates out of the simulation one by one, for as long as their pods find room on Nodes that stay.
func (p *planner) findUnneeded(candidates []*candidate) (unneeded []*candidate) {
	if len(candidates) == 0 {
		return nil
	}
	isCandidate := map[*node]bool{}
	for _, c := range candidates {
		isCandidate[c.node] = true
	}
	// Pods go to the Nodes that are least likely to be removed. Nodes that are only on their way prove nothing.
	homes := &fit.Row{}
	for _, n := range p.nodes {
		if n.state == ready && !isCandidate[n] {
			homes.Append(n.simulated)
		}
	}
	for _, c := range slices.Backward(candidates) {
		if c.state == ready {
			homes.Append(c.simulated)
		}
	}
	left := p.remaining()
	for _, c := range candidates {
		reason := p.needed(left, c.node)
		switch {
		case reason != "":
		case p.promised[c.simulated]:
			reason = "the pods of other Nodes are to move to it"
		default:
			reason = p.vacate(c, homes)
		}
		if reason != "" {
			p.plan.Kept[c.Name] = reason
			continue
		}
		left.change(c.node, p.amountOf(c.Node), -1)
		unneeded = append(unneeded, c)
	}
	return unneeded
}

// vacate moves all of a Node's pods, or none and says why.
func (p *planner) vacate(c *candidate, homes *fit.Row) (reason string) {
	p.simulation.Try(func() bool {
		p.simulation.Remove(c.simulated)
		var taken []*fit.Node
		var probe *fit.Probe
		var cursor int
		for i, pod := range c.moving {
			if i == 0 || pod.Kind != c.moving[i-1].Kind {
				probe, cursor = p.simulation.Probe(pod.Kind), 0
			}
			home := probe.First(homes, &cursor)
			if home == nil {
				reason = "pod " + pod.Name + " fits nowhere else"
				return false
			}
			probe.Place(pod, home)
			taken = append(taken, home)
		}
		for _, home := range taken {
			p.promised[home] = true
		}
		return true
	})
	return reason
}

// remove begins as many removals as parallelism and disruption budgets allow.
func (p *planner) remove(due []*candidate, budgets *budgets) {
	down := p.Settings.ScaleDown
	slots, drains := down.MaxParallelism-len(p.Leaving), down.MaxDrainParallelism
	for _, removal := range p.Leaving {
		if len(removal.Pods) > 0 {
			drains--
			budgets.spend(removal.Pods)
		}
	}
	dueIn := map[*group]int{}
	for _, c := range due {
		dueIn[c.group]++
	}
	for _, c := range due {
		g, pods := c.group, c.moving
		switch allowed, atOnce := budgets.allow(pods); {
		case g.writing || g.ordered > 0 || down.LocalDelays && p.resting(g.memory.last):
			continue
		case g.options.ZeroOrMax:
			if dueIn[g] < g.Target-g.hopeless {
				continue
			}
		// A Node with more of a budget's pods than may go at once is drained alone, a pod at a time.
		case slots <= 0 || len(pods) > 0 && (drains <= 0 || !allowed || !atOnce && drains < down.MaxDrainParallelism):
			continue
		}
		if slots--; len(pods) > 0 {
			drains--
			budgets.spend(pods)
		}
		p.plan.Restores = slices.DeleteFunc(p.plan.Restores, func(n *corev1.Node) bool { return n == c.Node })
		p.plan.Removals = append(p.plan.Removals, Removal{
			Group: g.key, Victim: remote.Victim{ProviderID: c.machine.ProviderID, Node: c.Node},
			Pods: c.moving, Unready: c.state == unready, Together: g.options.ZeroOrMax,
		})
	}
}
