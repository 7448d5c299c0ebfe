//go:build e2e || bench

package harness

import (
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Workload is a set of equal pods in the default namespace.
type Workload struct {
	Name         string
	CPU, Memory  string
	NodeSelector map[string]string
}

// AddPods creates more pods of a workload and waits until the scheduler has
// placed or refused each. They have no controller, so they block scale-down.
func (c *Cluster) AddPods(w Workload, count int) {
	c.t.Helper()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: w.Name + "-", Labels: map[string]string{"app": w.Name}},
		Spec: corev1.PodSpec{NodeSelector: w.NodeSelector, Containers: []corev1.Container{{
			Name: "main", Image: "none",
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
				corev1.ResourceCPU: resource.MustParse(w.CPU), corev1.ResourceMemory: resource.MustParse(w.Memory),
			}},
		}}},
	}
	for range count {
		_, err := c.CoreV1().Pods(metav1.NamespaceDefault).Create(c.t.Context(), pod, metav1.CreateOptions{})
		require.NoError(c.t, err)
	}
	Eventually(c.t, func(t *assert.CollectT) {
		for _, pod := range c.pods(t, w, "") {
			require.NotEmpty(t, pod.Status.Conditions, "the scheduler has not seen %s", pod.Name)
		}
	})
}

// DeletePods deletes all of a workload's pods.
func (c *Cluster) DeletePods(w Workload) {
	c.t.Helper()
	all := metav1.ListOptions{LabelSelector: "app=" + w.Name}
	require.NoError(c.t, c.CoreV1().Pods(metav1.NamespaceDefault).DeleteCollection(c.t.Context(), metav1.DeleteOptions{}, all))
}

// WaitForRunning waits until exactly count of a workload's pods run.
func (c *Cluster) WaitForRunning(w Workload, count int) {
	c.t.Helper()
	Eventually(c.t, func(t *assert.CollectT) {
		running := len(c.pods(t, w, "status.phase=Running"))
		assert.Equal(t, count, running, "running pods of %s", w.Name)
	})
}

func (c *Cluster) pods(t require.TestingT, w Workload, fields string) []corev1.Pod {
	pods, err := c.CoreV1().Pods(metav1.NamespaceDefault).List(c.t.Context(), metav1.ListOptions{LabelSelector: "app=" + w.Name, FieldSelector: fields})
	require.NoError(t, err)
	return pods.Items
}
