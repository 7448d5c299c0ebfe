package plan

import (
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
	"github.com/outrigger-autoscaler/outrigger/core/remote"
	"github.com/outrigger-autoscaler/outrigger/internal/providerid"
)

// node is a Node with its machine, if it has one.
type node struct {
	*corev1.Node
	group   *group
	machine *remote.Machine
	// contested is for a Node and a machine that are not each other's only match. Neither is removed.
	contested bool
	state     nodeState
	pods      []*fit.Pod
	// lent is for one that also runs expendable pods.
	lent      bool
	simulated *fit.Node
}

type nodeState int

const (
	ready nodeState = iota
	starting
	unready
	leaving
)

// takeCensus joins the providers' machines with the cluster's Nodes and pods.
func (p *planner) takeCensus() {
	byName, byID := make(map[string]*node, len(p.Cluster.Nodes)), make(map[string][]*node, len(p.Cluster.Nodes))
	for _, object := range p.Cluster.Nodes {
		n := &node{Node: object}
		p.nodes, byName[n.Name] = append(p.nodes, n), n
		id := providerid.Parse(n.Spec.ProviderID).Name
		byID[id] = append(byID[id], n)
	}
	p.sortPods(byName)

	var all []*remote.Group
	for _, provider := range p.Providers {
		all = append(all, provider.Groups...)
	}
	listed, spelled := map[GroupKey]bool{}, machineIDs(all...)
	for _, provider := range p.Providers {
		for _, given := range provider.Groups {
			g := p.newGroup(provider.Name, given)
			p.groups, listed[g.key] = append(p.groups, g), true
			g.join(byName, byID, spelled)
		}
	}
	maps.DeleteFunc(p.memory.groups, func(key GroupKey, _ *groupMemory) bool { return !listed[key] })
	p.plan.Names = namesOf(p.groups)

	for _, g := range p.groups {
		p.followMachines(g)
	}
	for _, n := range p.nodes {
		if n.group == nil {
			n.state = p.stateOf(n, n.CreationTimestamp.Time)
		}
		p.plan.Counts.add(n.state)
	}
	p.plan.Healthy = p.healthy(p.plan.Counts)
}

func (p *planner) sortPods(nodes map[string]*node) {
	for _, pod := range p.Cluster.Pods {
		name := pod.NodeName
		if name == "" && pod.DeletionTimestamp == nil {
			name = pod.NominatedNodeName // it is preempting others there
		}
		switch n := nodes[name]; {
		case pod.Finished:
		case pod.Kind.Priority < p.Settings.ExpendablePodsPriorityCutoff:
			if n != nil && mustMove(pod) {
				n.lent = true
			}
		case n != nil:
			n.pods = append(n.pods, pod)
		case pod.NodeName == "" && pod.DeletionTimestamp == nil && !pod.Kind.Gated && !pod.Kind.Daemon:
			p.unbound = append(p.unbound, pod)
		}
	}
}

// join finds each machine's Node, however either spells the providerID. A Node that is
// spelled exactly as one machine is no other's: some clouds' ids end in a number that repeats in each group.
func (g *group) join(byName map[string]*node, byID map[string][]*node, spelled map[string]bool) {
	g.awaited = g.target
	for i := range g.Machines {
		machine := &g.Machines[i]
		id := providerid.Parse(machine.ProviderID)
		var matches []*node
		for _, n := range byID[id.Name] {
			if n.Spec.ProviderID == machine.ProviderID || !spelled[n.Spec.ProviderID] && providerid.Parse(n.Spec.ProviderID).Same(id) {
				matches = append(matches, n)
			}
		}
		if named := byName[machine.NodeName]; named != nil && len(matches) == 0 {
			matches = []*node{named}
		}
		for _, n := range matches {
			n.contested = len(matches) > 1 || n.group != nil
			if n.group == nil {
				n.group, n.machine, g.nodes = g, machine, append(g.nodes, n)
			}
		}
		switch {
		case machine.Deleting:
		case len(matches) == 0:
			g.nodeless = append(g.nodeless, machine)
		case matches[0].machine == machine:
			g.awaited--
		}
	}
	g.awaited = max(g.awaited, 0)
}

// followMachines times each machine on its way, and gives each of the group's Nodes its state.
func (p *planner) followMachines(g *group) {
	memory, waiting := g.memory, map[string]time.Time{}
	for _, machine := range g.nodeless {
		waiting[machine.ProviderID] = since(memory.waiting, machine.ProviderID, p.Now)
	}
	known := sync.OnceValue(func() map[string]bool { return machineIDs(memory.previous) })
	isNew := func(id string) bool { return memory.previous != nil && !known()[id] }
	for _, n := range g.nodes {
		n.state = p.stateOf(n, n.CreationTimestamp.Time)
		// A host that is powered on again may still have its old Node.
		if id := n.machine.ProviderID; n.state != ready && n.state != leaving && (!memory.waiting[id].IsZero() || isNew(id)) {
			waiting[id] = since(memory.waiting, id, p.Now)
			n.state = p.stateOf(n, slices.MaxFunc([]time.Time{n.CreationTimestamp.Time, waiting[id]}, time.Time.Compare))
		}
		g.counts.add(n.state)
	}
	memory.waiting, memory.previous = waiting, g.Group
}

func machineIDs(groups ...*remote.Group) map[string]bool {
	ids := map[string]bool{}
	for _, g := range groups {
		for _, machine := range g.Machines {
			ids[machine.ProviderID] = true
		}
	}
	return ids
}

func (p *planner) stateOf(n *node, born time.Time) nodeState {
	_, removing := p.Leaving[n.Name]
	switch {
	case removing || n.machine != nil && n.machine.Deleting || HasDeletionTaint(n.Node) || n.DeletionTimestamp != nil:
		return leaving
	case isReady(n.Node) && !slices.ContainsFunc(n.Spec.Taints, p.isStartupTaint) && (!lacksDevice(n) || p.elapsed(born, p.Settings.MaxNodeStartupTime)):
		return ready
	case !p.elapsed(born, p.Settings.MaxNodeStartupTime):
		return starting
	}
	return unready
}

func isReady(n *corev1.Node) (ready bool) {
	for _, condition := range n.Status.Conditions {
		if condition.Type == corev1.NodeNetworkUnavailable && condition.Status == corev1.ConditionTrue {
			return false
		}
		ready = ready || condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue
	}
	return ready
}

func (c *Counts) add(state nodeState) {
	*[]*int{ready: &c.Ready, starting: &c.Starting, unready: &c.Unready, leaving: &c.Leaving}[state]++
}

// Registered counts the Nodes, in whatever state.
func (c Counts) Registered() int { return c.Ready + c.Starting + c.Unready + c.Leaving }
