package fleet

import (
	"slices"
	"strings"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/internal/providerid"
)

// traits are what a machine and its Node may have in common. One that is not known is zero.
type traits struct {
	id   providerid.ID
	host string
	uuid uuid.UUID
}

func traitsOf(providerID, nodeName, system string) traits {
	return traits{providerid.Parse(providerID), providerid.Host(nodeName), systemUUID(system)}
}

// systemUUID gives one value for the three byte orders in which firmware, BMCs and kernels print a UUID.
func systemUUID(text string) uuid.UUID {
	id, err := uuid.Parse(strings.TrimSpace(text))
	if err != nil || id == uuid.Max {
		return uuid.Nil
	}
	least := id
	// Each order of the ring is reached from every other, so all spellings have the same least.
	for i := range 8 {
		if i%2 == 0 {
			slices.Reverse(id[0:4])
			slices.Reverse(id[4:6])
			slices.Reverse(id[6:8])
		} else {
			slices.Reverse(id[:])
		}
		if slices.Compare(id[:], least[:]) < 0 {
			least = id
		}
	}
	return least
}

// nodeIndex finds the Nodes that a machine may be. It is kept from one read to
// the next, so that the read of one pool does not parse every Node of the cluster.
type nodeIndex struct {
	byProviderID, byHost nodesBy[string]
	byUUID               nodesBy[uuid.UUID]
	known                map[*corev1.Node]*indexed
	round                uint64
}

type indexed struct {
	traits
	// round is the last in which the Node was listed.
	round uint64
}

func newNodeIndex() *nodeIndex {
	return &nodeIndex{byProviderID: nodesBy[string]{}, byHost: nodesBy[string]{}, byUUID: nodesBy[uuid.UUID]{}, known: map[*corev1.Node]*indexed{}}
}

// hold makes these the index's Nodes. One that has changed is another pointer.
func (x *nodeIndex) hold(nodes []*corev1.Node) {
	x.round++
	for _, node := range nodes {
		if known := x.known[node]; known != nil {
			known.round = x.round
		} else {
			x.add(node)
		}
	}
	if len(x.known) == len(nodes) {
		return
	}
	for node, known := range x.known {
		if known.round != x.round {
			delete(x.known, node)
			x.byProviderID.remove(known.id.Name, node)
			x.byHost.remove(known.host, node)
			x.byUUID.remove(known.uuid, node)
		}
	}
}

func (x *nodeIndex) add(node *corev1.Node) {
	own := traitsOf(node.Spec.ProviderID, node.Name, node.Status.NodeInfo.SystemUUID)
	x.known[node] = &indexed{own, x.round}
	x.byProviderID.add(own.id.Name, node)
	x.byHost.add(own.host, node)
	x.byUUID.add(own.uuid, node)
}

// touches reports whether any Node has something in common with the machine.
func (x *nodeIndex) touches(m *machine) bool {
	return x.byProviderID[m.id.Name] != nil || x.byProviderID[m.usualID.Name] != nil || x.byHost[m.host] != nil || x.byUUID[m.uuid] != nil
}

// nodesBy holds no Node under the zero key.
type nodesBy[K comparable] map[K][]*corev1.Node

func (by nodesBy[K]) add(key K, node *corev1.Node) {
	if key != *new(K) {
		by[key] = append(by[key], node)
	}
}

func (by nodesBy[K]) remove(key K, node *corev1.Node) {
	if by[key] = slices.DeleteFunc(by[key], func(other *corev1.Node) bool { return other == node }); len(by[key]) == 0 {
		delete(by, key)
	}
}
