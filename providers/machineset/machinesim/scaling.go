package machinesim

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func text(o *object, path ...string) string {
	value, _, _ := unstructured.NestedString(o.Object, path...)
	return value
}

func fields(o *object, path ...string) Fields {
	value, _, _ := unstructured.NestedMap(o.Object, path...)
	return value
}

func number(o *object, path ...string) int {
	value, _, _ := unstructured.NestedInt64(o.Object, path...)
	return int(value)
}

func replicas(o *object) int { return number(o, "spec", "replicas") }

func ownedBy(owner *object, all []object) (owned []*object) {
	for i := range all {
		if metav1.IsControlledBy(&all[i], owner) && all[i].GetDeletionTimestamp() == nil {
			owned = append(owned, &all[i])
		}
	}
	return owned
}

func controlledBy(owner *object) []*metav1.OwnerReference {
	return []*metav1.OwnerReference{metav1.NewControllerRef(owner, owner.GroupVersionKind())}
}

// reconcile has act bring each owner's children into line, and then records what it saw.
func (r *round) reconcile(owners, children Kind, act func(owner *object, owned []*object) (count int, err error)) error {
	all, ownersErr := r.all(owners, "", "")
	candidates, childrenErr := r.all(children, "", "")
	if err := errors.Join(ownersErr, childrenErr); err != nil {
		return err
	}
	var errs []error
	for _, owner := range all {
		count, err := act(&owner, ownedBy(&owner, candidates))
		if err == nil && (number(&owner, "status", "replicas") != count || int64(number(&owner, "status", "observedGeneration")) != owner.GetGeneration()) {
			err = r.Patch(owners, owner.GetNamespace(), owner.GetName(), Fields{"status": Fields{"replicas": count, "observedGeneration": owner.GetGeneration()}})
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// machineSets counts failed Machines and not those being deleted, as the real controllers do.
func (r *round) machineSets() error {
	return r.reconcile(r.api.sets(), r.api.machines(), func(owner *object, owned []*object) (int, error) {
		set := r.setOf(owner)
		var errs []error
		for range replicas(owner) - len(owned) {
			errs = append(errs, r.createMachine(set, owner, false))
		}
		for _, victim := range victims(set, owned, len(owned)-replicas(owner)) {
			errs = append(errs, r.Delete(r.api.machines(), victim.GetNamespace(), victim.GetName()))
		}
		return len(owned), errors.Join(errs...)
	})
}

func childName(deployment *object) string {
	return fmt.Sprintf("%s-%08x", deployment.GetName(), crc32.ChecksumIEEE(encode(fields(deployment, "spec", "template"))))
}

// createChildSet copies the deployment's annotations, as the real controller does.
func (c *Controller) createChildSet(api API, deployment *object, count int) (*object, error) {
	return c.create(api.sets(), deployment.GetNamespace(), childName(deployment), Fields{
		"metadata": Fields{"labels": Fields{groupLabel: deployment.GetName()}, "annotations": deployment.GetAnnotations(), "ownerReferences": controlledBy(deployment)},
		"spec":     with(fields(deployment, "spec"), Fields{"replicas": count}),
	})
}

// deployments rolls out with a surge of one. Whatever is too many comes out of the older sets, marked Machines or not.
func (r *round) deployments() error {
	if r.api == OpenShift {
		return nil
	}
	return r.reconcile(r.api.deployments(), r.api.sets(), func(deployment *object, sets []*object) (int, error) {
		i := slices.IndexFunc(sets, func(set *object) bool { return set.GetName() == childName(deployment) })
		if i < 0 {
			_, err := r.createChildSet(r.api, deployment, 0)
			return 0, err
		}
		newest := sets[i]
		machines, err := r.all(r.api.machines(), deployment.GetNamespace(), groupLabel+"="+deployment.GetName())
		if err != nil {
			return 0, err
		}
		scale := func(set *object, to int) {
			if to != replicas(set) {
				err = cmp.Or(err, r.Patch(r.api.sets(), set.GetNamespace(), set.GetName(), Fields{"spec": Fields{"replicas": to}}))
			}
		}
		ready := len(slices.DeleteFunc(ownedBy(newest, machines), func(m *object) bool { return nodeOf(m) == "" }))
		wanted, old := replicas(deployment), 0
		for _, set := range slices.Delete(sets, i, i+1) {
			kept := max(min(replicas(set), wanted-ready-old), 0)
			scale(set, kept)
			old += kept
		}
		scale(newest, min(wanted, wanted+1-old))
		return len(machines), err
	})
}
