//go:build e2e

package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
)

const (
	provisionTime      = 20 * time.Second
	shortProvisionTime = "--max-node-provision-time=20s"
)

// startScheduledCluster gives a cluster with a scheduler, whose Nodes are the groups' instances.
func startScheduledCluster(t *testing.T, spell func(awssim.Instance) string, groups ...awssim.Group) (account, *harness.Cluster) {
	harness.NeedStockAutoscaler(t)
	t.Parallel()
	aws, cluster := startAccount(t, groups...), harness.StartCluster(t)
	cluster.StartKubelets(aws.machines(spell))
	cluster.StartScheduler()
	return aws, cluster
}

// nodeSized is a workload that needs one Node of the pool for each pod.
func nodeSized(pool string) harness.Workload {
	return harness.Workload{Name: pool, CPU: "1500m", Memory: "2Gi", NodeSelector: map[string]string{"pool": pool}}
}

func TestStockScalesUpFromZeroAndBackDown(t *testing.T) {
	aws, cluster := startScheduledCluster(t, awssim.Instance.ProviderID,
		awssim.Group{Name: "fixed", Min: 2, Max: 2, Desired: 2},
		awssim.Group{Name: "web", Max: 5, LaunchDelay: time.Second, BootTime: time.Second, TerminateTime: 2 * time.Second})
	cluster.AddPods(nodeSized("web"), 3)
	cluster.StartStockAutoscaler(harness.Serve(t, aws.config()))

	cluster.WaitForRunning(nodeSized("web"), 3)
	require.Equal(t, []int{2, 3}, aws.sizes())

	cluster.DeletePods(nodeSized("web"))
	harness.Eventually(t, func(t *assert.CollectT) { assert.Empty(t, aws.Instances("web")) })
	assert.Equal(t, []int{2, 0}, aws.sizes())
	assert.Equal(t, 3, aws.Launched())
	assert.Len(t, aws.Terminated(), 3)
}

func TestStockBalancesZones(t *testing.T) {
	for name, c := range map[string]struct {
		start      []int
		pods, each int
	}{
		"from 1-1-1": {[]int{1, 1, 1}, 9, 3},
		// Here two groups are judged by their templates, which must match a real Node.
		"from 2-0-0": {[]int{2, 0, 0}, 6, 2},
	} {
		t.Run(name, func(t *testing.T) {
			var groups []awssim.Group
			for i, zone := range []string{"a", "b", "c"} {
				groups = append(groups, awssim.Group{
					Name: "web-" + zone, Max: 12, Desired: c.start[i], BootTime: time.Second,
					Zones: []string{harness.Region + zone}, Tags: map[string]string{labelTag + "pool": "web"},
				})
			}
			aws, cluster := startScheduledCluster(t, awssim.Instance.ProviderID, groups...)
			cluster.AddPods(nodeSized("web"), c.pods)
			cluster.StartStockAutoscaler(harness.Serve(t, aws.config(), "--kubeconfig="+cluster.Kubeconfig),
				"--balance-similar-node-groups", "--balancing-ignore-label="+ebsZoneLabel)

			cluster.WaitForRunning(nodeSized("web"), c.pods)
			assert.Equal(t, []int{c.each, c.each, c.each}, aws.sizes())
		})
	}
}

// The stock provider loses busy Nodes here: its core finds no Node for an
// instance spelled otherwise, and deletes it undrained after the provision time.
func TestStockKeepsNodesThatAreSpelledDifferently(t *testing.T) {
	for _, clusterAccess := range []bool{true, false} {
		t.Run(fmt.Sprint("kubeconfig=", clusterAccess), func(t *testing.T) {
			aws, cluster := startScheduledCluster(t, zoneless, awssim.Group{Name: "web", Min: 3, Max: 6, Desired: 3, BootTime: time.Second})
			flags := []string{aws.config()}
			if clusterAccess {
				flags = append(flags, "--kubeconfig="+cluster.Kubeconfig)
			}
			pods := harness.Workload{Name: "web", CPU: "100m", Memory: "2Gi"} // three to a Node
			cluster.AddPods(pods, 15)
			autoscaler := cluster.StartStockAutoscaler(harness.Serve(t, flags...), shortProvisionTime)

			cluster.WaitForRunning(pods, 15)
			autoscaler.RunFor(2 * provisionTime)
			require.Equal(t, []int{5}, aws.sizes())
			require.Empty(t, aws.Terminated())

			cluster.AddPods(pods, 3)
			cluster.WaitForRunning(pods, 18)
			harness.Eventually(t, func(t *assert.CollectT) { assert.Zero(t, autoscaler.Metric(t, "unregistered_nodes_count")) })
			assert.Equal(t, 3, aws.Launched())
			assert.Empty(t, aws.Terminated())
		})
	}
}

func TestStockGrowsTheNeighbourOfASoldOutGroupThatCannotShrink(t *testing.T) {
	aws, cluster := startScheduledCluster(t, awssim.Instance.ProviderID,
		awssim.Group{Name: "scarce", Max: 5, Desired: 1, LaunchDelay: time.Second, LaunchError: awssim.SoldOut},
		awssim.Group{Name: "web", Max: 5, BootTime: time.Second})
	aws.Deny("SetInstanceProtection")
	cluster.AddPods(nodeSized("scarce"), 3)
	provider := harness.Serve(t, aws.config())
	autoscaler := cluster.StartStockAutoscaler(provider, shortProvisionTime)

	harness.Eventually(t, func(t *assert.CollectT) { assert.Positive(t, aws.Calls("SetInstanceProtection")) })
	autoscaler.RunFor(3 * provisionTime)
	cluster.AddPods(nodeSized("web"), 2)
	cluster.WaitForRunning(nodeSized("web"), 2)

	assert.Equal(t, []int{3, 2}, aws.sizes())
	assert.Empty(t, aws.Terminated())
	assert.Contains(t, provider.Log(), "SetInstanceProtection")
}
