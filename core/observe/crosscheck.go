package observe

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

const listTimeout = 30 * time.Second

// NoOtherNodes asks the API server whether a snapshot has missed a Node. A watch can stall without an error.
func NoOtherNodes(ctx context.Context, client kubernetes.Interface, seen []*corev1.Node) error {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	live, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing Nodes: %w", err)
	}
	known := make(map[[2]string]bool, len(seen))
	for _, node := range seen {
		known[[2]string{node.Name, node.Spec.ProviderID}] = true
	}
	for i := range live.Items {
		if node := &live.Items[i]; !known[[2]string{node.Name, node.Spec.ProviderID}] {
			return fmt.Errorf("the plan did not know of Node %s", node.Name)
		}
	}
	return nil
}

// KnowsBoundVolumes asks the API server whether the watch has missed the binding of a volume that is tied to Nodes.
func (c *Cluster) KnowsBoundVolumes(ctx context.Context, client kubernetes.Interface) bool {
	live, err := client.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	return err == nil && !slices.ContainsFunc(live.Items, func(volume corev1.PersistentVolume) bool {
		stored, _, _ := c.volumes.GetStore().GetByKey(volume.Name)
		heard, _ := stored.(*corev1.PersistentVolume)
		return volume.Spec.ClaimRef != nil && volume.Spec.NodeAffinity != nil && (heard == nil || heard.Spec.ClaimRef == nil || heard.Status.Phase != volume.Status.Phase)
	})
}
