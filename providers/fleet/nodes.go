package fleet

import (
	"slices"
	"strings"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/internal/providerid"
)

// nodeIndex finds the Nodes that a machine may be.
type nodeIndex struct {
	byProviderID, byHost map[string][]*corev1.Node
	byUUID               map[uuid.UUID][]*corev1.Node
}

func indexNodes(nodes []*corev1.Node) nodeIndex {
	index := nodeIndex{map[string][]*corev1.Node{}, map[string][]*corev1.Node{}, map[uuid.UUID][]*corev1.Node{}}
	for _, node := range nodes {
		id, host := providerid.Parse(node.Spec.ProviderID).Name, providerid.Host(node.Name)
		index.byProviderID[id] = append(index.byProviderID[id], node)
		index.byHost[host] = append(index.byHost[host], node)
		if system, known := systemUUID(node.Status.NodeInfo.SystemUUID); known {
			index.byUUID[system] = append(index.byUUID[system], node)
		}
	}
	return index
}

// systemUUID gives one value for the three byte orders in which firmware, BMCs and kernels print a UUID.
func systemUUID(text string) (id uuid.UUID, known bool) {
	id, err := uuid.Parse(strings.TrimSpace(text))
	if err != nil || id == uuid.Nil || id == uuid.Max {
		return id, false
	}
	swap := func(u uuid.UUID) uuid.UUID {
		slices.Reverse(u[0:4])
		slices.Reverse(u[4:6])
		slices.Reverse(u[6:8])
		return u
	}
	reverse := func(u uuid.UUID) uuid.UUID {
		slices.Reverse(u[:])
		return u
	}
	least := id
	// Each order of the ring is reached from every other, so all spellings have the same least.
	for u, i := id, 0; i < 8; i++ {
		if u = []func(uuid.UUID) uuid.UUID{swap, reverse}[i%2](u); slices.Compare(u[:], least[:]) < 0 {
			least = u
		}
	}
	return least, true
}

// named lists the Nodes whose providerID is the machine's.
func (x nodeIndex) named(m *machine, scheme string) (nodes []*corev1.Node) {
	for _, id := range slices.Compact([]providerid.ID{providerid.Parse(m.ProviderID), providerid.Parse(scheme + m.ID)}) {
		for _, node := range x.byProviderID[id.Name] {
			if providerid.Parse(node.Spec.ProviderID).Same(id) {
				nodes = append(nodes, node)
			}
		}
	}
	return nodes
}

// alike lists the Nodes that share the machine's UUID or name, and those of them that nothing contradicts.
func (x nodeIndex) alike(m *machine) (all, likely []*corev1.Node) {
	own, hasUUID := systemUUID(m.UUID)
	if hasUUID {
		all, likely = slices.Clone(x.byUUID[own]), slices.Clone(x.byUUID[own])
	}
	for _, node := range x.byHost[providerid.Host(m.NodeName)] {
		_, nodeHasUUID := systemUUID(node.Status.NodeInfo.SystemUUID)
		switch exact := strings.EqualFold(node.Name, m.NodeName); {
		case slices.Contains(all, node):
			if exact {
				return []*corev1.Node{node}, []*corev1.Node{node} // some boards share one UUID
			}
		case exact && (!hasUUID || !nodeHasUUID):
			all, likely = append(all, node), append(likely, node)
		default:
			all = append(all, node)
		}
	}
	return all, likely
}

// matchNodes ties each machine to its Node: by providerID, or else where
// machine and Node have only each other by name or UUID. The caller holds mu.
func (a *Adapter) matchNodes(readings []*reading, nodes []*corev1.Node) {
	index := indexNodes(nodes)
	// The machines of pools that were not read this time can still be rivals for a Node.
	all := slices.Clone(readings)
	for name, p := range a.pools {
		if p.latest != nil && !slices.ContainsFunc(readings, func(r *reading) bool { return r.Name == name }) {
			all = append(all, p.latest)
		}
	}
	taken, suitors := map[*corev1.Node]bool{}, map[*corev1.Node]int{}
	for _, r := range all {
		for _, m := range r.machines {
			named := index.named(m, r.Scheme)
			for _, node := range named {
				taken[node] = true
			}
			if len(named) == 0 {
				_, likely := index.alike(m)
				for _, node := range likely {
					suitors[node]++
				}
			}
		}
	}
	for _, r := range readings {
		for _, m := range r.machines {
			if named := index.named(m, r.Scheme); len(named) > 0 {
				m.node = slices.MaxFunc(named, func(a, b *corev1.Node) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
				// With a mistyped BMC address, draining one Node would power off another.
				if own, known := systemUUID(m.UUID); r.Reusable && known && len(index.byUUID[own]) > 0 && !slices.Contains(index.byUUID[own], m.node) {
					m.suspect = slices.MinFunc(index.byUUID[own], func(a, b *corev1.Node) int { return strings.Compare(a.Name, b.Name) }).Name
				}
				continue
			}
			another := func(node *corev1.Node) bool { return taken[node] || strings.HasPrefix(node.Spec.ProviderID, r.Scheme) }
			alike, likely := index.alike(m)
			alike, likely = slices.DeleteFunc(alike, another), slices.DeleteFunc(likely, another)
			if len(likely) == 1 && suitors[likely[0]] == 1 {
				m.node = likely[0]
			} else if len(alike) > 0 {
				m.suspect = slices.MinFunc(alike, func(a, b *corev1.Node) int { return strings.Compare(a.Name, b.Name) }).Name
			}
		}
	}
}
