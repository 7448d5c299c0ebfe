package machineset

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

func (m *machine) node() string { return m.Status.NodeRef.Name }

// id changes when the Machine gets its Node, so that a request to remove it for having none no longer fits.
func (m *machine) id() string { return string(m.UID) + "/" + m.node() }

// provisioned reports whether there is, or has been, an instance that is up.
func (m *machine) provisioned() bool {
	return m.node() != "" || m.Status.Phase == "Provisioned" || m.Status.Phase == "Running"
}

func (m *machine) terminalFailure() terminalFailure {
	return cmp.Or(m.Status.terminalFailure, m.Status.Deprecated.V1Beta1)
}

// failedForGood tells a Machine that its controller has given up on from one that it still retries.
func (m *machine) failedForGood() bool {
	return m.Status.Phase == "Failed" || m.terminalFailure() != terminalFailure{}
}

// errored is what makes OpenShift's controller rank a Machine with the marked ones.
func (m *machine) errored() bool { return m.Status.ErrorReason != nil || m.Status.ErrorMessage != nil }

// failure says why the Machine is not coming up. An UpdateError that is being retried is no such reason.
func (m *machine) failure() *providers.Failure {
	reason := cmp.Or(ptr.Deref(m.Status.ErrorReason, ""), m.terminalFailure().FailureReason)
	if m.node() != "" || !m.failedForGood() && (!m.errored() || reason == "UpdateError") {
		return nil
	}
	return &providers.Failure{
		Code:          cmp.Or(reason, "ProvisioningFailed"),
		Message:       cmp.Or(ptr.Deref(m.Status.ErrorMessage, ""), m.terminalFailure().FailureMessage, "Machine "+m.Name+" gives no reason"),
		OutOfCapacity: reason == "InsufficientResources",
	}
}

// isSlot gives the test for a Machine that is served as an unfilled slot: one
// that has no instance yet. A slot's id stays valid when the Machine gets its
// providerID, and the count can be lowered by it.
//
// Failed Machines are all slots or all named, because OpenShift can only remove them in one write.
func (p *pool) isSlot() func(*machine) bool {
	bare := func(m *machine) bool { return m.Spec.ProviderID == "" && !m.provisioned() && !m.failedForGood() }
	failuresAreNamed := slices.ContainsFunc(p.members, func(m *machine) bool { return !p.leaving(m) && !bare(m) && m.failure() != nil })
	return func(m *machine) bool { return bare(m) && (!failuresAreNamed || m.failure() == nil) }
}

// report fills in the group's machines, and what follows from their states.
func (p *pool) report(group *providers.Group, shapeOf func(*machine) string) {
	isSlot := p.isSlot()
	group.Machines = make([]providers.Machine, 0, len(p.members))
	for _, m := range p.members {
		if isSlot(m) {
			if !p.leaving(m) {
				group.Failure = cmp.Or(group.Failure, m.failure())
			}
			continue
		}
		reported := providers.Machine{ID: m.id(), ProviderID: m.Spec.ProviderID, NodeName: m.node(), State: providers.Creating, Shape: shapeOf(m)}
		if reported.ProviderID == "" {
			// The server takes a Node of this name for the Machine's.
			reported.ProviderID = "machine://" + m.Namespace + "/" + m.Name
		}
		switch failure := m.failure(); {
		case p.leaving(m):
			reported.State = providers.Deleting
		case failure != nil:
			reported.Failure = failure
		case m.provisioned():
			reported.State = providers.Running
		}
		if reported.State == providers.Running && m.failedForGood() {
			group.Warnings = append(group.Warnings, fmt.Sprintf("Machine %s has failed since it became Node %s; if that Node is gone, delete the Machine", m.Name, m.node()))
		}
		group.Machines = append(group.Machines, reported)
	}
	group.NoShrink = p.noShrink()
	group.Unsettled = p.unsettled()
}
