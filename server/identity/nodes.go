// Package identity knows whether a machine has a Node, and how that Node spells its providerID.
package identity

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/internal/providerid"
	"github.com/outrigger-autoscaler/outrigger/internal/watcherr"
)

// The stock autoscaler looks up every Node in every loop, so one that has
// not come up for this long is gone. It is well under the provision time.
const sightingLife = 5 * time.Minute

// Node is what is known of a machine's Node.
type Node struct {
	Name string
	// ProviderID is the Node's own spelling; empty if only its name ties it to the machine.
	ProviderID string
	// Object is nil for a Node that is known only from a lookup.
	Object *corev1.Node

	id     providerid.ID
	seenAt time.Time
}

// Present reports whether the Node is believed to exist now.
func (n *Node) Present() bool {
	return n != nil && (n.Object != nil || time.Since(n.seenAt) < sightingLife)
}

// Nodes knows the Node of each machine: from the cluster once Follow has been
// called, otherwise from the autoscaler's lookups. Reading it takes no lock.
type Nodes struct {
	// Watch says whether the absence of a Node can be trusted.
	Watch watcherr.Health

	byName sync.Map // ID.Name → []*Node, best first; never changed in place

	fromCluster bool
	changed     atomic.Bool
	version     atomic.Uint64
}

// Of returns the machine's Node, or nil if none has been seen.
func (n *Nodes) Of(machine providerid.ID) *Node {
	for _, node := range n.named(machine.Name) {
		if node.id.Same(machine) {
			return node
		}
	}
	return nil
}

// OfOr is Of, or else the Node that the machine's back end names, if any.
func (n *Nodes) OfOr(machine providerid.ID, nodeName string) *Node {
	if node := n.Of(machine); node.Present() || nodeName == "" {
		return node
	}
	return n.Called(nodeName)
}

// Called is a Node that is known to exist, with its providerID if the cluster gives that.
func (n *Nodes) Called(nodeName string) *Node {
	for _, node := range n.named(providerid.Host(nodeName)) {
		if node.Name == nodeName && node.Object != nil {
			return &Node{Name: nodeName, ProviderID: node.Object.Spec.ProviderID, Object: node.Object}
		}
	}
	return &Node{Name: nodeName, seenAt: time.Now()}
}

func (n *Nodes) named(name string) []*Node {
	stored, _ := n.byName.Load(name)
	nodes, _ := stored.([]*Node)
	return nodes
}

// Saw records that the autoscaler asked about a real Node.
func (n *Nodes) Saw(id providerid.ID, providerID, name string) {
	if n.fromCluster {
		return
	}
	// Most lookups repeat the last one, and need not store anything.
	if known := n.Of(id); known != nil && known.ProviderID == providerID && time.Since(known.seenAt) < sightingLife/10 {
		return
	}
	others := slices.DeleteFunc(slices.Clone(n.named(id.Name)), func(node *Node) bool { return node.id.Same(id) })
	n.byName.Store(id.Name, append(others, &Node{Name: name, ProviderID: providerID, id: id, seenAt: time.Now()}))
	n.version.Add(1)
}

// Forget drops the lookups of machines that no longer exist.
func (n *Nodes) Forget(exists func(name string) bool) {
	if n.fromCluster {
		return
	}
	for key := range n.byName.Range {
		if name, _ := key.(string); !exists(name) && !slices.ContainsFunc(n.named(name), (*Node).Present) {
			n.byName.Delete(name)
		}
	}
}

// Follow makes the cluster the only source. Call it before anything else, and
// then report each change to Update, from one goroutine.
func (n *Nodes) Follow() { n.fromCluster = true }

// Update records a change in the cluster. Either side may be nil.
func (n *Nodes) Update(before, after *corev1.Node) {
	// Adding comes first, so that a reader never finds an updated Node missing.
	for _, node := range claims(after) {
		nodes := append(slices.Clone(n.named(node.id.Name)), node)
		slices.SortStableFunc(nodes, betterFirst)
		n.byName.Store(node.id.Name, nodes)
	}
	for _, old := range claims(before) {
		nodes := slices.Clone(n.named(old.id.Name))
		if i := slices.IndexFunc(nodes, old.sameClaim); i >= 0 {
			nodes = slices.Delete(nodes, i, i+1)
		}
		if len(nodes) == 0 {
			n.byName.Delete(old.id.Name)
		} else {
			n.byName.Store(old.id.Name, nodes)
		}
	}
	n.changed.Store(true)
	if before == nil || after == nil || before.Spec.ProviderID != after.Spec.ProviderID {
		n.version.Add(1)
	}
}

// Version changes when a Node comes, goes or gets its providerID, and not with its status.
func (n *Nodes) Version() uint64 { return n.version.Load() }

// claims lists the machines that a Node may be. One named after a machine
// (i-0abc.ec2.internal) keeps it from being destroyed whatever its providerID.
func claims(object *corev1.Node) []*Node {
	if object == nil {
		return nil
	}
	nodes := []*Node{{Name: object.Name, Object: object, id: providerid.Parse(providerid.Host(object.Name))}}
	if id := providerid.Parse(object.Spec.ProviderID); id.Name != "" {
		nodes = append(nodes, &Node{Name: object.Name, ProviderID: object.Spec.ProviderID, Object: object, id: id})
	}
	return nodes
}

// sameClaim tells a Node from its successor of the same name, and its claim by name from that by providerID.
func (n *Node) sameClaim(other *Node) bool {
	return n.Name == other.Name && n.ProviderID == other.ProviderID && n.Object.UID == other.Object.UID
}

// betterFirst prefers a match by providerID to one by name, then the newer Node.
func betterFirst(a, b *Node) int {
	if (a.ProviderID == "") != (b.ProviderID == "") {
		return len(b.ProviderID) - len(a.ProviderID)
	}
	return b.Object.CreationTimestamp.Compare(a.Object.CreationTimestamp.Time)
}

// Changed reports whether the cluster's Nodes changed since it was last asked.
func (n *Nodes) Changed() bool { return n.changed.Swap(false) }
