package plan

import (
	"slices"

	"github.com/outrigger-autoscaler/outrigger/internal/similar"
)

// family is groups that are kept at equal sizes. Without balancing each group is a family of its own.
type family []*group

// families sorts the groups that may grow. Groups of different priorities are never balanced.
func (p *planner) families(ranks map[*group]int) []family {
	rules := p.Settings.ScaleUp
	alike := similar.Rules{
		MemoryRatio: rules.MemoryDifferenceRatio, AllocatableRatio: rules.AllocatableDifferenceRatio,
		IgnoredLabels: rules.BalancingIgnoreLabels, OnlyLabels: rules.BalancingLabels,
	}
	var all []family
	for _, g := range p.groups {
		if p.unusable(g) != "" {
			continue
		}
		if i := slices.IndexFunc(all, func(f family) bool {
			return rules.Balance && !g.options.ZeroOrMax && !f[0].options.ZeroOrMax && ranks[g] == ranks[f[0]] && alike.Difference(g.outline(), f[0].outline()) == ""
		}); i >= 0 {
			all[i] = append(all[i], g)
		} else {
			all = append(all, family{g})
		}
	}
	return all
}

// outline prefers the provider's template, which an empty group has too: live Nodes always differ from it a little.
func (g *group) outline() similar.Group {
	if g.Template != nil {
		return similar.Group{ID: g.ID, Node: g.Template}
	}
	return similar.Group{ID: g.ID, Node: g.predicted}
}
