//go:build e2e || bench

package harness

import (
	"context"
	"errors"
	"maps"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

// Machine is a booted machine as its kubelet would describe it.
type Machine struct {
	Name, ProviderID      string
	Labels                map[string]string
	Taints                []corev1.Taint
	Capacity, Allocatable corev1.ResourceList
}

// StartKubelets stands in for the kubelets of whatever machines returns. Each
// gets a Ready Node, whose pods start and stop at once. When a machine is gone,
// so are its Node and pods, as a cloud controller would see to.
func (c *Cluster) StartKubelets(machines func() []Machine) {
	var running sync.WaitGroup
	c.t.Cleanup(running.Wait)
	registered := map[string]bool{}
	running.Go(func() {
		wait.UntilWithContext(c.t.Context(), func(ctx context.Context) {
			err := errors.Join(c.syncNodes(ctx, machines(), registered), c.syncPods(ctx, registered))
			if err != nil && ctx.Err() == nil {
				c.t.Logf("stand-in kubelets will retry: %v", err)
			}
		}, 2*pollInterval)
	})
}

// syncNodes keeps registered true for the Nodes it made and false for those it removed.
func (c *Cluster) syncNodes(ctx context.Context, machines []Machine, registered map[string]bool) error {
	booted := map[string]bool{}
	for _, machine := range machines {
		if booted[machine.Name] = true; !registered[machine.Name] {
			if _, err := c.CoreV1().Nodes().Create(ctx, machine.node(), metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
				return err
			}
			registered[machine.Name] = true
		}
	}
	for name, present := range registered {
		if present && !booted[name] {
			if err := c.CoreV1().Nodes().Delete(ctx, name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
				return err
			}
			registered[name] = false
		}
	}
	return nil
}

func (m Machine) node() *corev1.Node {
	labels := map[string]string{corev1.LabelHostname: m.Name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"}
	maps.Copy(labels, m.Labels)
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: m.Name, Labels: labels},
		Spec:       corev1.NodeSpec{ProviderID: m.ProviderID, Taints: m.Taints},
		Status: corev1.NodeStatus{Capacity: m.Capacity, Allocatable: m.Allocatable, Conditions: []corev1.NodeCondition{
			{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now()},
		}},
	}
}

func (c *Cluster) syncPods(ctx context.Context, registered map[string]bool) error {
	pods, err := c.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName!="})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		client := c.CoreV1().Pods(pod.Namespace)
		switch present, ours := registered[pod.Spec.NodeName]; {
		case !ours:
		case !present || pod.DeletionTimestamp != nil:
			err = client.Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0))
		case pod.Status.Phase == corev1.PodPending:
			pod.Status.Phase = corev1.PodRunning
			pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue})
			_, err = client.UpdateStatus(ctx, &pod, metav1.UpdateOptions{})
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}
