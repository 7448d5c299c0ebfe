package machinesim

import "time"

const (
	// drainedKey holds when a Machine's drain ended. The real controllers keep that in its status.
	drainedKey = "machinesim/drained"
	drainRetry = 5 * time.Second
)

// Drainer cordons a Node and evicts its pods, and reports whether none is left.
type Drainer func(node string) (empty bool)

// DrainWith gives the Controller a workload cluster. Without one, every Node counts as empty.
func (c *Controller) DrainWith(drain Drainer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drain = drain
}

// dueDrain is nil unless a deleted Machine must be drained before its instance goes.
// Neither API drains a Machine that is annotated against it, nor OpenShift one that has no nodeRef.
func (c *Controller) dueDrain(api API, m *object) Drainer {
	exclusion := "machine.cluster.x-k8s.io/exclude-node-draining"
	if api == OpenShift {
		exclusion = "machine.openshift.io/exclude-node-draining"
	}
	annotations := m.GetAnnotations()
	if _, excluded := annotations[exclusion]; excluded || m.GetDeletionTimestamp() == nil || nodeOf(m) == "" || annotations[drainedKey] != "" {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.drain
}

// drainStep gives the patch that ends a drain, once the Node is empty. A budget can hold that up for ever.
func (r *round) drainStep(drain Drainer, m *object) Fields {
	if !drain(nodeOf(m)) {
		r.lookAgain(drainRetry)
		return nil
	}
	return Fields{"metadata": Fields{"annotations": Fields{drainedKey: time.Now().Format(time.RFC3339)}}}
}

// destroyedFrom is when the instance of a deleted Machine began to go.
func destroyedFrom(m *object) time.Time {
	if drained, err := time.Parse(time.RFC3339, m.GetAnnotations()[drainedKey]); err == nil {
		return drained
	}
	return m.GetDeletionTimestamp().Time
}
