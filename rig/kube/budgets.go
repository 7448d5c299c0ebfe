package kube

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Budget is a PodDisruptionBudget for an app. Only a number for minAvailable is simulated.
func Budget(app string, minAvailable int) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: app},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: Selector(app), MinAvailable: new(intstr.FromInt(minAvailable))},
	}
}

func selects(selector *metav1.LabelSelector, pod *corev1.Pod) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(labels.Set(pod.Labels))
}

func covers(budget *policyv1.PodDisruptionBudget, pod *corev1.Pod) bool {
	return budget.Namespace == pod.Namespace && selects(budget.Spec.Selector, pod)
}

func (c *Cluster) disruptionsAllowed(budget *policyv1.PodDisruptionBudget) int32 {
	spare := -budget.Spec.MinAvailable.IntVal
	for _, pod := range All[*corev1.Pod](c) {
		if Serving(pod) && covers(budget, pod) {
			spare++
		}
	}
	return max(spare, 0)
}

func (c *Cluster) syncBudgets() {
	for _, budget := range All[*policyv1.PodDisruptionBudget](c) {
		allowed := c.disruptionsAllowed(budget)
		Edit(c, budget, func(b *policyv1.PodDisruptionBudget) { b.Status.DisruptionsAllowed = allowed })
	}
}

func (c *Cluster) evict(eviction *policyv1.Eviction) error {
	c.evicting.Lock()
	defer c.evicting.Unlock()
	pod := Get[*corev1.Pod](c, eviction.Namespace, eviction.Name)
	if pod == nil {
		return apierrors.NewNotFound(corev1.Resource("pods"), eviction.Name)
	}
	for _, budget := range All[*policyv1.PodDisruptionBudget](c) {
		if Serving(pod) && covers(budget, pod) && c.disruptionsAllowed(budget) == 0 {
			return apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", 0)
		}
	}
	grace := int64(corev1.DefaultTerminationGracePeriodSeconds)
	if options := eviction.DeleteOptions; options != nil && options.GracePeriodSeconds != nil {
		grace = *options.GracePeriodSeconds
	}
	c.terminate(pod, grace)
	return nil
}

// Drain takes one turn at what a machine controller does before it destroys a machine, and reports whether the Node is empty.
func (c *Cluster) Drain(name string) (empty bool) {
	node := Get[*corev1.Node](c, "", name)
	if node == nil {
		return true
	}
	Edit(c, node, func(n *corev1.Node) { n.Spec.Unschedulable = true })
	pods := slices.DeleteFunc(c.PodsOn(name), Daemon)
	for _, pod := range pods {
		_ = c.evict(&policyv1.Eviction{ObjectMeta: pod.ObjectMeta}) // a budget's refusal leaves the pod for the next turn
	}
	return len(pods) == 0
}

func (c *Cluster) terminate(pod *corev1.Pod, grace int64) {
	Edit(c, pod, func(p *corev1.Pod) {
		if p.DeletionTimestamp == nil {
			p.DeletionTimestamp, p.DeletionGracePeriodSeconds = new(metav1.NewTime(time.Now().Add(time.Duration(grace)*time.Second))), &grace
		}
	})
}
