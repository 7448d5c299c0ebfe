// Package fit answers "will this pod fit?" with the real kube-scheduler plugins,
// asked once for each kind of pod and class of node wherever that gives the same answer.
package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Pod is a pod cut down to what scaling needs. It never changes, and shares most of its memory with its Kind.
type Pod struct {
	Kind                        *Kind
	NodeName, NominatedNodeName string
	// Unschedulable is the scheduler's verdict that no Node has room.
	Unschedulable bool
	Finished      bool
	metav1.ObjectMeta
}

// NewPod cuts a pod down.
func NewPod(full *corev1.Pod) *Pod {
	kind := kindOf(essence(full))
	pod := &Pod{Kind: kind, ObjectMeta: kind.info.Pod.ObjectMeta, NodeName: full.Spec.NodeName, NominatedNodeName: full.Status.NominatedNodeName, Finished: Finished(full)}
	pod.Name, pod.UID, pod.ResourceVersion = full.Name, full.UID, full.ResourceVersion
	pod.CreationTimestamp, pod.DeletionTimestamp = full.CreationTimestamp, full.DeletionTimestamp
	pod.Unschedulable = full.Spec.NodeName == "" && slices.ContainsFunc(full.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse && c.Reason == corev1.PodReasonUnschedulable
	})
	return pod
}

// Finished reports whether a pod has ended for good.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// Object is the pod as the rules of draining take it.
func (p *Pod) Object() corev1.Pod {
	return corev1.Pod{ObjectMeta: p.ObjectMeta, Spec: p.Kind.info.Pod.Spec}
}

// GetObjectKind lets an informer hold a Pod.
func (p *Pod) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject has nothing to copy in what never changes.
func (p *Pod) DeepCopyObject() runtime.Object { return p }
