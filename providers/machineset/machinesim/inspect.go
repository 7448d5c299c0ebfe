package machinesim

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Machine is a Machine as a test sees it.
type Machine struct {
	Name, ProviderID, Node string
	// Failure is the reason in its status.
	Failure          string
	Marked, Deleting bool
	// Draining is one that is being deleted, and whose instance runs until its Node is empty.
	Draining bool
}

// Machines lists a group's Machines by name, which within a MachineSet is oldest first.
func (c *Controller) Machines(group string) ([]Machine, error) {
	set := c.set(group)
	namespace, name := set.split()
	all, err := c.all(set.API.machines(), namespace, groupLabel+"="+name)
	machines := make([]Machine, len(all))
	for i := range all {
		m := &all[i]
		machines[i] = Machine{
			Name: m.GetName(), ProviderID: text(m, "spec", "providerID"), Node: nodeOf(m),
			Failure: failureOf(set.API, m), Marked: marked(set.API, m), Deleting: m.GetDeletionTimestamp() != nil, Draining: c.dueDrain(set.API, m) != nil,
		}
	}
	return machines, err
}

// Count gives a group's spec.replicas and its annotations.
func (c *Controller) Count(group string) (int, map[string]string, error) {
	set := c.set(group)
	namespace, name := set.split()
	current, err := c.in(set.kind(), namespace).Get(c.ctx, name, metav1.GetOptions{})
	if err != nil {
		return 0, nil, err
	}
	return replicas(current), current.GetAnnotations(), nil
}

// PatchSet edits a group's MachineSet or MachineDeployment, as another writer would.
func (c *Controller) PatchSet(group string, patch Fields) error {
	set := c.set(group)
	namespace, name := set.split()
	return c.Patch(set.kind(), namespace, name, patch)
}

// PatchMachine edits one of a group's Machines.
func (c *Controller) PatchMachine(group, machine string, patch Fields) error {
	set := c.set(group)
	namespace, _ := set.split()
	return c.Patch(set.API.machines(), namespace, machine, patch)
}

// Scale sets a group's count.
func (c *Controller) Scale(group string, count int) error {
	return c.PatchSet(group, Fields{"spec": Fields{"replicas": count}})
}

// PauseCluster gives a group the condition that Cluster API derives from its Cluster's spec.paused, and holds the Controller.
func (c *Controller) PauseCluster(group string, on bool) error {
	c.Hold(on)
	paused := Fields{"type": "Paused", "status": "False", "reason": "NotPaused", "message": "", "lastTransitionTime": metav1.Now()}
	if on {
		paused = with(paused, Fields{"status": "True", "reason": "Paused", "message": "Cluster spec.paused is set to true"})
	}
	status := Fields{"conditions": []Fields{paused}}
	if c.set(group).API == ClusterAPIv1beta1 {
		status = Fields{"v1beta2": status}
	}
	return c.PatchSet(group, Fields{"status": status})
}

// Rollout changes a deployment's template, so that its Machines are replaced one by one.
func (c *Controller) Rollout(group string, minorVersion int) error {
	return c.PatchSet(group, Fields{"spec": Fields{"template": Fields{"spec": Fields{"version": fmt.Sprintf("v1.%d.0", minorVersion)}}}})
}

// FailMachine gives one Machine an error, or with nil clears it.
func (c *Controller) FailMachine(group, machine string, failure *Failure) error {
	return c.PatchMachine(group, machine, Fields{"status": failure.status(c.set(group).API)})
}

// FailLaunches changes a group's LaunchFailure. With nil, the Machines that were being retried come up.
func (c *Controller) FailLaunches(group string, failure *Failure) {
	c.mu.Lock()
	set := c.sets[group]
	set.LaunchFailure = failure
	c.sets[group] = set
	c.mu.Unlock()
	c.rouse()
}
