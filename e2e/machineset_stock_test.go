//go:build e2e

package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	"github.com/outrigger-autoscaler/outrigger/providers/machineset/machinesim"
)

// startOpenShift gives a cluster with a scheduler. Each set's Nodes have its name as their pool, and say ovirt://<uuid>.
func startOpenShift(t *testing.T, sets ...machinesim.Set) (*harness.Cluster, *machinesim.Controller) {
	harness.NeedStockAutoscaler(t)
	t.Parallel()
	pool := func(set machinesim.Set) string { return strings.TrimPrefix(set.Name, harness.MachineNamespace+"/") }
	for i := range sets {
		sets[i].BareIDs, sets[i].BootTime = true, time.Second
		sets[i].ProviderSpec = machinesim.Fields{"cpu": machinesim.Fields{"sockets": 2, "cores": 1, "threads": 1}, "memory_mb": 8192}
		sets[i].Annotations = map[string]string{"capacity.cluster-autoscaler.kubernetes.io/labels": "pool=" + pool(sets[i])}
	}
	cluster := harness.StartCluster(t)
	controller := cluster.StartMachineController(machinesim.OpenShift, sets...)
	var booted []harness.Machine
	cluster.StartKubelets(func() []harness.Machine {
		var now []harness.Machine
		for _, set := range sets {
			machines, err := controller.Machines(set.Name)
			if err != nil {
				return booted
			}
			for _, m := range machines {
				if m.Node != "" {
					now = append(now, harness.Machine{
						Name: m.Node, ProviderID: "ovirt://" + m.ProviderID, Labels: map[string]string{"pool": pool(set)},
						Capacity: nodeCapacity, Allocatable: nodeAllocatable,
					})
				}
			}
		}
		booted = now
		return booted
	})
	cluster.StartScheduler()
	return cluster, controller
}

func serveMachineSets(t *testing.T, cluster *harness.Cluster) *harness.Provider {
	return harness.Serve(t, "--cloud-provider=machineset", "--kubeconfig="+cluster.Kubeconfig)
}

// Field reports: no node info under a limit on cores, a set of fixed size, and Machines known by a bare UUID.
func TestStockScalesMachineSetsAndKeepsTheirNodes(t *testing.T) {
	const fixed, empty = harness.MachineNamespace + "/fixed", harness.MachineNamespace + "/empty"
	cluster, controller := startOpenShift(t,
		machinesim.Set{Name: workerSet, Replicas: 1}, machinesim.Set{Name: fixed, Min: 2, Max: 2, Replicas: 2}, machinesim.Set{Name: empty, Max: 2})
	require.NoError(t, controller.Create(machinesim.MachineAutoscalers, harness.MachineNamespace, "workers", machinesim.Fields{"spec": machinesim.Fields{
		"minReplicas": 1, "maxReplicas": 3, "scaleTargetRef": machinesim.Fields{"apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineSet", "name": "workers"},
	}}))
	fixedMachines := machinesOf(t, controller, fixed)
	cluster.AddPods(nodeSized("workers"), 4)
	cluster.AddPods(nodeSized("empty"), 2)
	provider := serveMachineSets(t, cluster)
	autoscaler := cluster.StartStockAutoscaler(provider, shortProvisionTime, "--cores-total=0:40")

	cluster.WaitForRunning(nodeSized("workers"), 3)
	cluster.WaitForRunning(nodeSized("empty"), 2)
	grown := machinesOf(t, controller, workerSet)
	cluster.DeletePods(nodeSized("empty"))
	autoscaler.RunFor(2 * provisionTime)

	waitForMachines(t, controller, empty, nil)
	waitForMachines(t, controller, workerSet, grown)
	waitForMachines(t, controller, fixed, fixedMachines)
	assert.Zero(t, autoscaler.Metric(t, "old_unregistered_nodes_removed_count"))
	assert.NotRegexp(t, "(?i)no node info|size not found", autoscaler.Log())
}

func TestStockCleansUpFailedMachinesAndOutlivesThoseThatMustStay(t *testing.T) {
	const broken, stuck = harness.MachineNamespace + "/broken", harness.MachineNamespace + "/stuck"
	cluster, controller := startOpenShift(t, machinesim.Set{Name: workerSet, Max: 3},
		machinesim.Set{Name: broken, Max: 3, Replicas: 1, LaunchFailure: machinesim.NoHost},
		machinesim.Set{Name: stuck, Min: 2, Max: 3, Replicas: 1, LaunchFailure: machinesim.Misconfigured})
	working := machinesOf(t, controller, broken)
	require.NoError(t, controller.Scale(stuck, 2))
	cluster.AddPods(nodeSized("broken"), 3)
	autoscaler := cluster.StartStockAutoscaler(serveMachineSets(t, cluster), shortProvisionTime)

	harness.Eventually(t, func(t *assert.CollectT) { assert.Contains(t, autoscaler.Log(), "InsufficientResources") })
	waitForMachines(t, controller, broken, working)
	autoscaler.RunFor(3 * provisionTime)
	cluster.AddPods(nodeSized("workers"), 2)
	cluster.WaitForRunning(nodeSized("workers"), 2)
	assert.Len(t, machinesOf(t, controller, stuck), 2)
}
