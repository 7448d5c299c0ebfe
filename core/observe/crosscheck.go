package observe

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/outrigger-autoscaler/outrigger/internal/pause"
)

const (
	listTimeout = 30 * time.Second
	// gatherTime lets removals that end together share a list. The client's rate limit spaces them out.
	gatherTime = 500 * time.Millisecond
)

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

// NoOtherVolumes asks the API server whether the watch has missed the binding of a volume that is tied to Nodes.
// The answer may be shared with other callers, but comes from a list that was begun after this call.
func (c *Cluster) NoOtherVolumes(ctx context.Context) error {
	select {
	case answer := <-c.volumeChecks.DoChan("", func() (any, error) {
		pause.For(c.running, gatherTime)
		c.volumeChecks.Forget("") // whoever asks from now on needs a newer list
		return nil, c.checkVolumes()
	}):
		return answer.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *Cluster) checkVolumes() error {
	ctx, cancel := context.WithTimeout(c.running, listTimeout)
	defer cancel()
	live, err := c.client.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing PersistentVolumes: %w", err)
	}
	for i := range live.Items {
		volume := &live.Items[i]
		stored, _, _ := c.volumes.GetStore().GetByKey(volume.Name)
		heard, _ := stored.(*corev1.PersistentVolume)
		if volume.Spec.ClaimRef != nil && volume.Spec.NodeAffinity != nil && (heard == nil || heard.Spec.ClaimRef == nil || heard.Status.Phase != volume.Status.Phase) {
			return fmt.Errorf("the plan did not know the state of PersistentVolume %s", volume.Name)
		}
	}
	return nil
}
