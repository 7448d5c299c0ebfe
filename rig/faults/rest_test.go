package faults

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/core/plan"
	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/rig"
)

const (
	// stillness is longer than any wait of the core, and than the servers' polls at rest.
	stillness = provisionTime + shortWait
	// patience outlasts the hour for which a host that failed to boot is passed over.
	patience = 75 * time.Minute
)

// heal ends every fault. Limits, bounds and second instances stay as they are.
func (w *world) heal() {
	w.say("FAULTS STOP")
	w.endFaults(time.Now().Add(patience))
	for _, s := range w.sites {
		if s.repair != nil {
			s.repair()
		}
	}
	w.alter(func() {
		w.coreCalls, w.coreCluster = wire{}, wire{}
		for _, s := range w.sites {
			s.calls, s.cluster = wire{}, wire{}
		}
	})
}

// awaitRest waits for a stretch in which nothing is amiss and no size changes.
func (w *world) awaitRest() {
	const between = 5
	var changes int
	for began, since := time.Now(), time.Now(); time.Since(since) < stillness; w.pass(between) {
		amiss, before := w.amiss(), changes
		changes = 0
		for _, g := range w.groups {
			changes += g.wentUp + g.wentDown
		}
		if amiss != "" || changes != before {
			since = time.Now()
			w.must(time.Since(began) < patience, "no rest: %s", cmp.Or(amiss, "sizes keep changing"))
		}
	}
}

func (w *world) amiss() string {
	nodes, cores := map[string]*corev1.Node{}, 0
	for _, node := range w.nodes() {
		if nodes[node.Name] = node; plan.HasDeletionTaint(node) || node.Spec.Unschedulable {
			return "a taint or cordon is left on " + node.Name
		}
		cores += int(node.Status.Capacity.Cpu().Value())
	}
	count, pending := len(nodes), len(w.PodsOn(""))
	delete(nodes, "master")
	for _, g := range w.groups {
		if pending > 0 && g.size < g.max.now && count < w.nodeLimit.now && cores+g.cores <= w.coreLimit.now {
			return fmt.Sprintf("%d pods are pending, and %s could grow", pending, g.name)
		}
		machines := w.ours(g)
		if len(machines) != g.size {
			return fmt.Sprintf("%s has %d machines for a size of %d", g.name, len(machines), g.size)
		}
		for _, machine := range machines {
			if amiss := w.idle(g, machine, nodes[machine.Name]); amiss != "" {
				return amiss
			}
			delete(nodes, machine.Name)
		}
	}
	for name, node := range nodes {
		// A host that someone else powered off keeps its Node. So does a VM that was destroyed before any server had seen the two together.
		host := slices.ContainsFunc(w.groups, func(g *group) bool { return g.reusable && g.name == node.Labels["pool"] })
		if _, sabotaged := w.sabotaged[name]; !sabotaged || !host && node.Spec.ProviderID != "" {
			return "a Node is left without its machine: " + name
		}
	}
	for _, s := range w.sites {
		if litter := s.litter(); litter != "" {
			return "left behind: " + litter
		}
	}
	return ""
}

// idle says why a machine should not be there. Even one that does not work stays at its group's minimum.
func (w *world) idle(g *group, machine rig.Machine, node *corev1.Node) string {
	switch {
	case node != nil && providers.Ready(node) && len(w.PodsOn(node.Name)) > 0, w.pinned[machine.Name]:
	case g.size <= g.min && (machine.Node == nil || node != nil):
	case node == nil:
		return "a machine is orphaned: " + machine.Name
	default:
		return "an empty Node is kept: " + machine.Name
	}
	return ""
}
