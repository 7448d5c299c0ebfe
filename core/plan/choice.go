package plan

import (
	"maps"
	"math"
	"slices"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
	"github.com/outrigger-autoscaler/outrigger/core/settings"
)

// maxRetrials bounds how many options are tried afresh in a round after the
// first. Trying all would take time with the square of the number of groups.
const maxRetrials = 3

// trialNodes is enough to show a family's waste and cost, which are ratios.
const trialNodes = 100

// option is what a family would do for the pending pods, were it the only one to grow.
type option struct {
	family family
	// round is when it was tried.
	round int

	nodes, pods     int
	waste, unitCost float64
	priority        int
}

// choice hands out families, best first.
type choice struct {
	*planner
	options []*option
	round   int
}

func (p *planner) newChoice(ranks map[*group]int) *choice {
	c := &choice{planner: p}
	for _, f := range p.families(ranks) {
		c.options = append(c.options, &option{family: f, priority: ranks[f[0]]})
	}
	return c
}

// next is the family to grow now, or nil if none would place a pod.
func (c *choice) next(k *packing, pending []*workload) family {
	c.round++
	fresh := func(o *option) bool { return o.round == c.round }
	useful := func(keep func(*option) bool) []*option {
		return slices.DeleteFunc(slices.Clone(c.options), func(o *option) bool { return o.pods == 0 || !keep(o) })
	}
	// One that placed nothing may do so now that the pods it must be near have a place.
	for _, o := range c.options {
		if o.pods == 0 {
			c.try(o, k, pending)
		}
	}
	for retrials := 0; ; {
		best := c.best(useful(func(o *option) bool { return retrials < maxRetrials || fresh(o) }))
		switch {
		case best == nil:
			return nil
		case fresh(best):
			c.options = slices.DeleteFunc(c.options, func(o *option) bool { return o == best })
			return best.family
		}
		if c.try(best, k, pending); best.pods > 0 {
			retrials++
		}
	}
}

func (c *choice) try(o *option, k *packing, pending []*workload) {
	trial := &packing{families: []family{o.family}, added: maps.Clone(k.added), bought: map[*fit.Node]*group{}, size: k.size}
	if expanders := c.Settings.ScaleUp.Expanders; !slices.Contains(expanders, settings.MostPods) && !slices.Contains(expanders, settings.LeastNodes) {
		trial.enough = trialNodes
	}
	var milliCPU, memory float64
	o.round, o.pods = c.round, 0
	c.simulation.Try(func() bool {
		for _, w := range pending {
			if trial.hasEnough() && trial.row.Full(w.kind) {
				continue
			}
			if slices.ContainsFunc(o.family, func(g *group) bool { return w.suits[g.index] }) {
				count := len(c.pack(trial, w.pods, w.suits, new(0)))
				o.pods += count
				milliCPU, memory = milliCPU+float64(count)*float64(w.kind.MilliCPU), memory+float64(count)*float64(w.kind.Memory)
			}
		}
		return false
	})
	var boughtCPU, boughtMemory, cost float64
	for _, n := range trial.row.Nodes() {
		boughtCPU, boughtMemory = boughtCPU+float64(n.Status.Capacity.Cpu().MilliValue()), boughtMemory+float64(n.Status.Capacity.Memory().Value())
		if price := trial.bought[n].PricePerHour; price != nil {
			cost += *price
		} else {
			cost = math.Inf(1)
		}
	}
	o.nodes, o.waste = len(trial.bought), 2-milliCPU/max(boughtCPU, 1)-memory/max(boughtMemory, 1)
	// Clouds charge about as much for a core as for 8 GiB.
	o.unitCost = cost / (milliCPU/1000 + memory/(8<<30) + float64(o.pods)/100)
}

// best lets each expander keep the options that it likes most. A tie goes to the provider that was given first.
func (c *choice) best(options []*option) *option {
	if len(options) == 0 {
		return nil
	}
	for _, expander := range c.Settings.ScaleUp.Expanders {
		if expander == settings.Random {
			return options[c.Random.IntN(len(options))]
		}
		least := math.Inf(1)
		for _, o := range options {
			least = min(least, o.badness(expander))
		}
		options = slices.DeleteFunc(options, func(o *option) bool { return o.badness(expander) > least+1e-9 })
	}
	return options[0]
}

func (o *option) badness(expander settings.Expander) float64 {
	switch expander {
	case settings.Priority:
		return -float64(o.priority)
	case settings.Price:
		return o.unitCost
	case settings.MostPods:
		return -float64(o.pods)
	case settings.LeastNodes:
		return float64(o.nodes)
	}
	return o.waste
}
