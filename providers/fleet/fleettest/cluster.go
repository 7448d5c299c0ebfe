// Package fleettest is a cluster in memory, for the tests of fleets and for the sandbox.
package fleettest

import (
	"context"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/providers/fleet"
)

// Cluster is a providers.Cluster. The zero value is ready to use.
type Cluster struct {
	fleet.MemoryRecords
	mu    sync.Mutex
	nodes map[string]*corev1.Node
}

// Put adds or replaces a Node, which must not be changed afterwards.
func (c *Cluster) Put(node *corev1.Node) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.nodes == nil {
		c.nodes = map[string]*corev1.Node{}
	}
	c.nodes[node.Name] = node
}

// Node returns a copy of a Node, or nil.
func (c *Cluster) Node(name string) *corev1.Node {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.nodes[name].DeepCopy()
}

// Nodes implements providers.Cluster.
func (c *Cluster) Nodes() ([]*corev1.Node, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Values(c.nodes)), nil
}

// SetProviderID implements providers.Cluster.
func (c *Cluster) SetProviderID(_ context.Context, node *corev1.Node, providerID string) error {
	if current := c.Node(node.Name); current != nil && current.UID == node.UID && current.Spec.ProviderID == "" {
		current.Spec.ProviderID = providerID
		c.Put(current)
	}
	return nil
}

// DeleteNode implements providers.Cluster.
func (c *Cluster) DeleteNode(_ context.Context, node *corev1.Node) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if current := c.nodes[node.Name]; current != nil && current.UID == node.UID {
		delete(c.nodes, node.Name)
	}
	return nil
}
