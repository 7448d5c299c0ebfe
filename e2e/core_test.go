//go:build e2e

package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

// coreCluster has a real scheduler and controllers, three control-plane Nodes, and a Node for each machine.
type coreCluster struct {
	*harness.Cluster
	t *testing.T
}

func startCoreCluster(t *testing.T, machines func() []harness.Machine) coreCluster {
	c := coreCluster{harness.StartCluster(t), t}
	for i := range 3 {
		_, err := c.CoreV1().Nodes().Create(t.Context(), kube.ControlPlane(fmt.Sprint("master-", i)), metav1.CreateOptions{})
		require.NoError(t, err)
	}
	c.StartKubelets(machines)
	c.StartScheduler()
	c.StartControllerManager()
	return c
}

// deploy creates or scales the pod's ReplicaSet.
func (c coreCluster) deploy(count int, pod *corev1.Pod) {
	sets, set := c.AppsV1().ReplicaSets(pod.Namespace), kube.Replicas(count, pod)
	_, err := sets.Update(c.t.Context(), set, metav1.UpdateOptions{})
	if apierrors.IsNotFound(err) {
		_, err = sets.Create(c.t.Context(), set, metav1.CreateOptions{})
	}
	require.NoError(c.t, err)
}

func (c coreCluster) awaitRunning(pod *corev1.Pod, count int) {
	c.t.Helper()
	c.WaitForRunning(harness.Workload{Name: pod.Name}, count)
}

func (c coreCluster) awaitEvent(reason, text string) {
	c.t.Helper()
	harness.Eventually(c.t, func(t *assert.CollectT) {
		events, err := c.CoreV1().Events("").List(c.t.Context(), metav1.ListOptions{FieldSelector: "reason=" + reason})
		require.NoError(t, err)
		var messages string
		for _, event := range events.Items {
			messages += event.Message + "\n"
		}
		assert.Contains(t, messages, text)
	})
}

func threeZones(most int, boot time.Duration) (groups []awssim.Group) {
	for _, zone := range []string{"a", "b", "c"} {
		groups = append(groups, awssim.Group{
			Name: "web-" + zone, Min: 1, Max: most, Desired: 1, BootTime: boot, Zones: []string{harness.Region + zone}, Tags: map[string]string{labelTag + "pool": "web"},
		})
	}
	return groups
}

// Field report: 1, 7 and 1 nodes in three similar groups.
func TestCoreBalancesZones(t *testing.T) {
	t.Parallel()
	aws := startAccount(t, threeZones(12, time.Second)...)
	cluster := startCoreCluster(t, aws.machines(awssim.Instance.ProviderID))
	cluster.StartCore([]*harness.Provider{harness.Serve(t, aws.config())}, "--balance-similar-node-groups", "--leader-elect")

	web := kube.Pod("web", "1500m", "2Gi")
	cluster.deploy(9, web)
	cluster.awaitRunning(web, 9)
	assert.Equal(t, []int{3, 3, 3}, aws.sizes())
	cluster.deploy(26, web)
	cluster.awaitRunning(web, 26)
	assert.ElementsMatch(t, []int{9, 9, 8}, aws.sizes())
	assert.Equal(t, 23, aws.Launched())
	cluster.awaitEvent("TriggeredScaleUp", "web-c")
}

// Field report: 10 nodes under a cap of 9.
func TestCoreHoldsTheNodeCapWhenKilledWhileMachinesBoot(t *testing.T) {
	t.Parallel()
	aws := startAccount(t, threeZones(5, time.Hour)...)
	cluster := startCoreCluster(t, aws.machines(awssim.Instance.ProviderID))
	providers := []*harness.Provider{harness.Serve(t, aws.config(), "--kubeconfig="+cluster.Kubeconfig)}
	web := kube.Pod("web", "100m", "2Gi") // three to a Node
	cluster.deploy(35, web)
	cluster.awaitRunning(web, 9)

	const before = 6
	for _, limit := range []int{7, 9, 11} {
		for range 2 {
			core := cluster.StartCore(providers, "--balance-similar-node-groups", fmt.Sprint("--max-nodes-total=", limit))
			harness.Eventually(t, func(t *assert.CollectT) { assert.GreaterOrEqual(t, before+aws.Launched(), limit) })
			core.RunFor(2 * harness.ScanInterval)
			require.Equal(t, limit, before+aws.Launched())
			core.Kill()
		}
	}

	core := cluster.StartCore(providers, "--max-nodes-total=11")
	for _, group := range aws.groups {
		for _, instance := range aws.Instances(group) {
			aws.SetState(instance.ID, "InService")
		}
	}
	cluster.awaitRunning(web, 24)
	core.RunFor(2 * harness.ScanInterval)
	assert.Equal(t, 11, before+aws.Launched())
	assert.Equal(t, 11.0, core.Metric(t, `nodes_count{state="ready"}`))
	assert.Empty(t, aws.Terminated())
	cluster.awaitEvent("NotTriggerScaleUp", "max total nodes in cluster reached")
}
