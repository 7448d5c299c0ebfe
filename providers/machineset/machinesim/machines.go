package machinesim

import (
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/uuid"
)

func (c *Controller) createMachine(set Set, owner *object, up bool) error {
	c.mu.Lock()
	c.serial++
	name := fmt.Sprintf("%s-%05d", owner.GetName(), c.serial)
	c.mu.Unlock()
	spec, status := fields(owner, "spec", "template", "spec"), Fields{"phase": "Provisioning"}
	if up {
		spec, status = with(spec, set.launched()), set.booted(name)
	}
	return c.Create(set.API.machines(), owner.GetNamespace(), name, Fields{
		"metadata": Fields{"labels": fields(owner, "spec", "template", "metadata", "labels"), "ownerReferences": controlledBy(owner), "finalizers": []string{"machinesim/machine"}},
		"spec":     spec, "status": status,
	})
}

func (s *Set) launched() Fields {
	switch {
	case s.NoIDs:
		return Fields{}
	case s.BareIDs:
		return Fields{"providerID": uuid.NewUUID()}
	}
	return Fields{"providerID": "ovirt://" + uuid.NewUUID()}
}

func (s *Set) booted(machine string) Fields {
	if s.NoNodes {
		return Fields{"phase": "Provisioned"}
	}
	return Fields{"phase": "Running", "nodeRef": Fields{"name": machine}}
}

// status is where each API keeps a failure. A nil one clears it. Cluster API has no field for one that is retried.
func (f *Failure) status(api API) Fields {
	var reason, message any
	status := Fields{}
	if f != nil && (f.Terminal || api == OpenShift) {
		reason, message = f.Reason, f.Message
	}
	if f != nil && f.Terminal && api != ClusterAPIv1beta2 {
		status["phase"] = "Failed"
	}
	switch failure := (Fields{"failureReason": reason, "failureMessage": message}); api {
	case OpenShift:
		return with(status, Fields{"errorReason": reason, "errorMessage": message})
	case ClusterAPIv1beta1:
		return with(status, failure)
	default:
		return Fields{"deprecated": Fields{"v1beta1": failure}}
	}
}

func (r *round) machines() error {
	all, err := r.all(r.api.machines(), "", "")
	errs := []error{err}
	for _, m := range all {
		if step := r.nextStep(&m); step != nil {
			errs = append(errs, r.Patch(r.api.machines(), m.GetNamespace(), m.GetName(), step))
		}
	}
	return errors.Join(errs...)
}

// nextStep gives the patch that moves a Machine along, if one is due.
func (r *round) nextStep(m *object) Fields {
	set, phase, born := r.setOf(m), text(m, "status", "phase"), m.GetCreationTimestamp().Time
	due := func(at time.Time) bool {
		if wait := time.Until(at); wait > 0 {
			r.lookAgain(wait)
			return false
		}
		return true
	}
	failed := failureOf(r.api, m) != ""
	switch drain := r.dueDrain(r.api, m); {
	case drain != nil:
		return r.drainStep(drain, m)
	case m.GetDeletionTimestamp() != nil:
		if due(destroyedFrom(m).Add(set.DeleteTime)) {
			return Fields{"metadata": Fields{"finalizers": nil}}
		}
	case phase == "Failed" || failed && r.api != OpenShift || nodeOf(m) != "" || phase == "Provisioned" && set.NoNodes:
	case text(m, "spec", "providerID") != "":
		if due(born.Add(set.LaunchDelay + set.BootTime)) {
			return Fields{"status": set.booted(m.GetName())}
		}
	case !due(born.Add(set.LaunchDelay)):
	case set.LaunchFailure != nil:
		if !failed {
			return Fields{"status": set.LaunchFailure.status(r.api)}
		}
	case set.NoIDs:
		return Fields{"status": set.booted(m.GetName())}
	case failed:
		return Fields{"spec": set.launched(), "status": (*Failure)(nil).status(r.api)}
	default:
		return Fields{"spec": set.launched()}
	}
	return nil
}
