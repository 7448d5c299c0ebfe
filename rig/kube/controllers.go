package kube

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// Step lets the kubelets, the controllers and the scheduler each take one turn. It is cheap while nothing changes.
func (c *Cluster) Step() {
	_, version := c.list("pods")
	if version == c.settled {
		return
	}
	waiting := c.runPods()
	c.syncReplicaSets()
	c.syncDaemonSets()
	c.schedule()
	c.syncBudgets()
	if !waiting {
		c.settled = version
	}
}

// runPods starts and stops pods. A readiness probe's initial delay and a preStop sleep make those take time.
func (c *Cluster) runPods() (waiting bool) {
	for _, pod := range All[*corev1.Pod](c) {
		node, main := Get[*corev1.Node](c, "", pod.Spec.NodeName), pod.Spec.Containers[0]
		switch {
		case node == nil:
			if pod.Spec.NodeName != "" || pod.DeletionTimestamp != nil {
				c.Remove(pod)
			}
		case !providers.Ready(node):
		case pod.DeletionTimestamp != nil:
			early := *pod.DeletionGracePeriodSeconds
			if main.Lifecycle != nil {
				early = max(early-main.Lifecycle.PreStop.Sleep.Seconds, 0)
			}
			if time.Until(pod.DeletionTimestamp.Time) > time.Duration(early)*time.Second {
				waiting = true
			} else {
				c.Remove(pod)
			}
		case pod.Status.StartTime == nil:
			Edit(c, pod, func(p *corev1.Pod) { p.Status.StartTime, p.Status.Phase = new(metav1.Now()), corev1.PodPending })
		case pod.Status.Phase != corev1.PodPending:
		case main.ReadinessProbe != nil && time.Since(pod.Status.StartTime.Time) < time.Duration(main.ReadinessProbe.InitialDelaySeconds)*time.Second:
			waiting = true
		default:
			Edit(c, pod, func(p *corev1.Pod) { p.Status.Phase = corev1.PodRunning })
		}
	}
	return waiting
}

func (c *Cluster) podOf(owner Object, kind string, template *corev1.PodTemplateSpec) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec, Status: corev1.PodStatus{Phase: corev1.PodPending}}
	c.podsMade++
	pod.Namespace, pod.Name = owner.GetNamespace(), fmt.Sprintf("%s-%05d", owner.GetName(), c.podsMade)
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind(kind))}
	return pod
}

func (c *Cluster) podsOf(owner Object) []*corev1.Pod {
	return slices.DeleteFunc(All[*corev1.Pod](c), func(pod *corev1.Pod) bool { return !metav1.IsControlledBy(pod, owner) })
}

// syncReplicaSets gives up pods that have no Node first, and then the newest.
func (c *Cluster) syncReplicaSets() {
	for _, set := range All[*appsv1.ReplicaSet](c) {
		var bound, unbound []*corev1.Pod
		for _, pod := range c.podsOf(set) {
			switch {
			case pod.DeletionTimestamp != nil:
			case pod.Spec.NodeName != "":
				bound = append(bound, pod)
			default:
				unbound = append(unbound, pod)
			}
		}
		pods, wanted := append(bound, unbound...), int(*set.Spec.Replicas)
		for range wanted - len(pods) {
			c.Apply(c.podOf(set, "ReplicaSet", &set.Spec.Template))
		}
		for _, pod := range pods[min(wanted, len(pods)):] {
			c.terminate(pod, corev1.DefaultTerminationGracePeriodSeconds)
		}
	}
}

func (c *Cluster) syncDaemonSets() {
	for _, set := range All[*appsv1.DaemonSet](c) {
		served := map[string]bool{}
		for _, pod := range c.podsOf(set) {
			served[pod.Spec.NodeName] = true
		}
		for _, node := range All[*corev1.Node](c) {
			if !served[node.Name] && suits(&corev1.Pod{Spec: set.Spec.Template.Spec}, node) {
				pod := c.podOf(set, "DaemonSet", &set.Spec.Template)
				pod.Spec.NodeName = node.Name
				c.Apply(pod)
			}
		}
	}
}
