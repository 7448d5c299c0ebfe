package plan

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/cluster-autoscaler/pkg/utils/gpu"

	"github.com/outrigger-autoscaler/outrigger/internal/overlay"
)

// openShiftGPULabel gives the types that a ClusterAutoscaler's limits name.
const openShiftGPULabel = "cluster-api/accelerator"

// Amount is what the cluster's limits count. Its JSON form is a stored format.
type Amount struct {
	Nodes  int64            `json:"nodes"`
	Cores  int64            `json:"cores"`
	Memory int64            `json:"memory"`
	GPUs   map[string]int64 `json:"gpus,omitempty"`
}

// Owed is, by provider and group, the part of its target that has no Node yet.
// It lets the limits hold when the core starts while a provider is down.
type Owed map[string]map[string]Amount

func (a *Amount) add(each Amount, times int) {
	n := int64(times)
	a.Nodes, a.Cores, a.Memory = a.Nodes+n*each.Nodes, a.Cores+n*each.Cores, a.Memory+n*each.Memory
	for kind, count := range each.GPUs {
		a.GPUs = overlay.Map(a.GPUs, map[string]int64{kind: a.GPUs[kind] + n*count}) // copies of an Amount share no map
	}
}

func (a *Amount) raiseTo(other Amount) {
	a.Cores, a.Memory = max(a.Cores, other.Cores), max(a.Memory, other.Memory)
	for kind, count := range other.GPUs {
		if count > a.GPUs[kind] {
			a.GPUs = overlay.Map(a.GPUs, map[string]int64{kind: count})
		}
	}
}

func (p *planner) amountOf(n *corev1.Node) Amount {
	amount := Amount{Nodes: 1, Cores: n.Status.Capacity.Cpu().Value(), Memory: n.Status.Capacity.Memory().Value()}
	if count, has := gpu.NodeHasGpuAllocatable(n); has {
		kind := n.Labels[openShiftGPULabel]
		for _, provider := range p.Providers {
			if labelled := n.Labels[provider.GPULabel]; labelled != "" {
				kind = labelled
			}
		}
		amount.GPUs = map[string]int64{kind: count}
	}
	return amount
}

// amountOfNode counts the GPUs that a Node is yet to announce.
func (p *planner) amountOfNode(n *node) Amount {
	amount := p.amountOf(n.Node)
	if n.group != nil && n.state == starting || lacksDevice(n) {
		amount.raiseTo(Amount{GPUs: n.group.each.GPUs})
	}
	return amount
}

// passedMaximum names the limit that more machines would pass, or is empty.
func (p *planner) passedMaximum(size, each Amount, more int) string {
	limits := p.Settings.Limits
	switch size.add(each, more); {
	case limits.MaxNodes > 0 && size.Nodes > int64(limits.MaxNodes):
		return "max total nodes in cluster reached"
	case size.Cores > limits.Cores.Max:
		return "max cluster cpu limit reached"
	case size.Memory > limits.Memory.Max:
		return "max cluster memory limit reached"
	}
	for kind := range each.GPUs {
		if limit, limited := limits.GPUs[kind]; limited && size.GPUs[kind] > limit.Max {
			return "max cluster " + kind + " limit reached"
		}
	}
	return ""
}

// unheardOf is what was last owed by groups that their provider cannot tell of now.
func (p *planner) unheardOf() Owed {
	owed := Owed{}
	for _, provider := range p.Providers {
		if last := maps.Clone(p.Owed[provider.Name]); !provider.Known || provider.Err != nil {
			for _, g := range provider.Groups {
				delete(last, g.ID)
			}
			if len(last) > 0 {
				owed[provider.Name] = last
			}
		}
	}
	return owed
}

func (p *planner) owed() Owed {
	owed := p.unheardOf()
	for _, g := range p.groups {
		if count := g.awaited + g.Doubt + g.ordered; count > 0 {
			var amount Amount
			amount.add(g.each, count)
			owed[g.key.Provider] = overlay.Map(owed[g.key.Provider], map[string]Amount{g.ID: amount})
		}
	}
	return owed
}
