package plan

import (
	"github.com/outrigger-autoscaler/outrigger/core/fit"
)

// packing puts pods on Nodes, first fit, and adds Nodes from its families when none fits.
type packing struct {
	row fit.Row
	// families are tried in order.
	families []family
	added    map[*group]int
	bought   map[*fit.Node]*group
	size     Amount
	// enough, unless it is zero, is the number of Nodes after which none is added.
	enough int
}

// pack places pods of one likeness until one does not fit, and returns the Node of each that did.
func (p *planner) pack(k *packing, pods []*fit.Pod, suits []bool, cursor *int) (places []*fit.Node) {
	probe := p.simulation.Probe(pods[0].Kind)
	for _, pod := range pods {
		n := probe.First(&k.row, cursor)
		if n == nil {
			if n = p.grow(k, probe, suits); n == nil {
				break
			}
		}
		probe.Place(pod, n)
		places = append(places, n)
	}
	return places
}

// grow adds a Node that the pod fits, in the smallest group of the first family that has one.
func (p *planner) grow(k *packing, probe *fit.Probe, suits []bool) *fit.Node {
	if k.hasEnough() {
		return nil
	}
	for _, f := range k.families {
		var best *group
		for _, g := range f {
			smaller := best == nil || g.target+k.added[g] < best.target+k.added[best]
			if smaller && suits[g.index] && p.noRoom(k, g) == "" && probe.Objection(g.template) == "" {
				best = g
			}
		}
		if best != nil {
			var n *fit.Node
			for range k.step(best) {
				n = probe.Grow(best.template)
				k.buy(best, n)
			}
			return n
		}
	}
	return nil
}

func (k *packing) hasEnough() bool { return k.enough > 0 && len(k.bought) >= k.enough }

// step is the fewest Nodes that the group can gain.
func (k *packing) step(g *group) int {
	if g.options.ZeroOrMax {
		return max(g.max-g.target-k.added[g], 1)
	}
	return 1
}

func (k *packing) buy(g *group, n *fit.Node) {
	k.row.Append(n)
	k.bought[n] = g
	k.added[g]++
	k.size.add(g.each, 1)
}

// noRoom names the bound that keeps the group from gaining a Node, or is empty.
func (p *planner) noRoom(k *packing, g *group) string {
	switch most := p.Settings.ScaleUp.MaxNodesPerScaleUp; {
	case g.target+k.added[g] >= g.max:
		return "max node group size reached"
	case most > 0 && k.added[g] >= most:
		return "max nodes per scale-up reached"
	}
	return p.passedMaximum(k.size, g.each, k.step(g))
}
