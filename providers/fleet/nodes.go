package fleet

import (
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/internal/providerid"
)

// named lists the Nodes whose providerID is the machine's.
func (x *nodeIndex) named(m *machine) (nodes []*corev1.Node) {
	for _, id := range slices.Compact([]providerid.ID{m.id, m.usualID}) {
		for _, node := range x.byProviderID[id.Name] {
			if x.known[node].id.Same(id) {
				nodes = append(nodes, node)
			}
		}
	}
	return nodes
}

// alike lists the Nodes that share the machine's UUID or name, and those of them that nothing contradicts.
func (x *nodeIndex) alike(m *machine) (all, likely []*corev1.Node) {
	all, likely = slices.Clone(x.byUUID[m.uuid]), slices.Clone(x.byUUID[m.uuid])
	for _, node := range x.byHost[m.host] {
		switch exact := strings.EqualFold(node.Name, m.NodeName); {
		case slices.Contains(all, node):
			if exact {
				return []*corev1.Node{node}, []*corev1.Node{node} // some boards share one UUID
			}
		case exact && (m.uuid == uuid.Nil || x.known[node].uuid == uuid.Nil):
			all, likely = append(all, node), append(likely, node)
		default:
			all = append(all, node)
		}
	}
	return all, likely
}

// matchNodes ties each machine to its Node: by providerID, or else where
// machine and Node have only each other by name or UUID. The caller holds mu.
func (a *Adapter) matchNodes(readings []*reading) {
	// schemes has the machines that no Node names, and contested the Nodes that they may be.
	schemes, contested := map[*machine]string{}, map[*corev1.Node]bool{}
	for _, r := range readings {
		for _, m := range r.machines {
			if named := a.nodes.named(m); len(named) > 0 {
				m.node = slices.MaxFunc(named, func(a, b *corev1.Node) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
				// With a mistyped BMC address, draining one Node would power off another.
				if twins := a.nodes.byUUID[m.uuid]; r.Reusable && len(twins) > 0 && !slices.Contains(twins, m.node) {
					m.suspect = firstName(twins)
				}
				continue
			}
			alike, _ := a.nodes.alike(m)
			for _, node := range alike {
				schemes[m], contested[node] = r.Scheme, true
			}
		}
	}
	if len(contested) == 0 {
		return
	}
	taken, suitors := a.rivalry(readings, slices.Collect(maps.Keys(contested)))
	for m, scheme := range schemes {
		another := func(node *corev1.Node) bool { return taken[node] || strings.HasPrefix(node.Spec.ProviderID, scheme) }
		alike, likely := a.nodes.alike(m)
		alike, likely = slices.DeleteFunc(alike, another), slices.DeleteFunc(likely, another)
		if len(likely) == 1 && suitors[likely[0]] == 1 {
			m.node = likely[0]
		} else if len(alike) > 0 {
			m.suspect = firstName(alike)
		}
	}
}

// rivalry says, of the given Nodes at least, which have a machine's providerID, and how many other machines each is likely to be.
func (a *Adapter) rivalry(readings []*reading, nodes []*corev1.Node) (taken map[*corev1.Node]bool, suitors map[*corev1.Node]int) {
	// The machines of pools that were not read this time can still be rivals for a Node.
	all := map[string][]*machine{}
	for name, p := range a.pools {
		if p.latest != nil {
			all[name] = p.latest.machines
		}
	}
	for _, r := range readings {
		all[r.Name] = r.machines
	}
	contested := newNodeIndex()
	contested.hold(nodes)
	taken, suitors = map[*corev1.Node]bool{}, map[*corev1.Node]int{}
	for _, machines := range all {
		for _, m := range machines {
			if !contested.touches(m) {
				continue
			}
			named := a.nodes.named(m)
			for _, node := range named {
				taken[node] = true
			}
			if len(named) == 0 {
				_, likely := a.nodes.alike(m)
				for _, node := range likely {
					suitors[node]++
				}
			}
		}
	}
	return taken, suitors
}

func firstName(nodes []*corev1.Node) string {
	return slices.MinFunc(nodes, func(a, b *corev1.Node) int { return strings.Compare(a.Name, b.Name) }).Name
}
