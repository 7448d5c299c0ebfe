//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt/ovirtsim"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

// usersObjects are as the reporters wrote them, but for the bounds.
const usersObjects = `
apiVersion: "autoscaling.openshift.io/v1"
kind: "ClusterAutoscaler"
metadata: {name: "default"}
spec:
  podPriorityThreshold: -10
  balanceSimilarNodeGroups: true
  resourceLimits: {maxNodesTotal: 9, cores: {min: 24, max: 40}, memory: {min: 96, max: 256}}
  scaleDown: {enabled: true, delayAfterAdd: 10s, delayAfterDelete: 10s, delayAfterFailure: 30s, unneededTime: 30s}
---
apiVersion: "autoscaling.openshift.io/v1beta1"
kind: "MachineAutoscaler"
metadata: {name: "worker-0", namespace: "openshift-machine-api"}
spec:
  minReplicas: %d
  maxReplicas: %d
  scaleTargetRef: {apiVersion: machine.openshift.io/v1beta1, kind: MachineSet, name: worker-0}
`

// startOVirtCore scales the group worker-0, whose Nodes take four pods of 2Gi and spell their providerID as told.
func startOVirtCore(t *testing.T, least, most int, spell func(ovirtsim.VM) string) (harness.OVirt, coreCluster, *harness.StockAutoscaler) {
	engine := harness.StartOVirt(t, ovirtTiming)
	engine.AddMembers(harness.OVirtCluster, "worker-0", least)
	size := resources("4", "9800Mi", "110")
	cluster := startCoreCluster(t, func() (machines []harness.Machine) {
		for _, vm := range engine.VMs() {
			if vm.Status == "up" {
				machines = append(machines, harness.Machine{Name: vm.Name, ProviderID: spell(vm), Capacity: size, Allocatable: size})
			}
		}
		return machines
	})
	provider := harness.Serve(t, "--kubeconfig="+cluster.Kubeconfig,
		engine.ConfigFlag("groups: [{name: worker-0, max: 20, cluster: Default, template: node, cpu: {sockets: 4}, memory: 12Gi}]"))
	objects := harness.WriteFile(t, "objects.yaml", fmt.Sprintf(usersObjects, least, most))
	return engine, cluster, cluster.StartCore([]*harness.Provider{provider}, "--objects-file="+objects, shortProvisionTime)
}

// Field report: "no node info" for a group whose Nodes have no providerID, under limits on cores and memory.
func TestCoreGrowsAnOVirtGroupWhoseNodesDoNotMapToIt(t *testing.T) {
	t.Parallel()
	engine, cluster, _ := startOVirtCore(t, 1, 3, func(ovirtsim.VM) string { return "" })
	web := kube.Pod("web", "100m", "2Gi")
	cluster.deploy(16, web)
	cluster.awaitRunning(web, 12)
	cluster.awaitEvent("NotTriggerScaleUp", "worker-0: max node group size reached")
	assert.Len(t, engine.VMs(), 3)
	assert.Equal(t, 2, engine.Created())
}

// Field report: working nodes replaced as unregistered, because one side knew them by a bare UUID.
func TestCoreKeepsOVirtNodesThatHaveABareUUID(t *testing.T) {
	t.Parallel()
	engine, cluster, core := startOVirtCore(t, 3, 6, func(vm ovirtsim.VM) string { return strings.ToUpper(vm.ID) })
	web := kube.Pod("web", "100m", "2Gi")
	cluster.deploy(18, web)
	cluster.awaitRunning(web, 18)
	require.Len(t, engine.VMs(), 5)
	cluster.deploy(24, web)
	cluster.awaitRunning(web, 24)
	core.RunFor(provisionTime + 5*time.Second)
	assert.Equal(t, 9.0, core.Metric(t, `nodes_count{state="ready"}`))
	assert.Zero(t, core.Metric(t, `nodes_count{state="unregistered"}`)+core.Metric(t, `nodes_count{state="longUnregistered"}`))
	assert.Equal(t, 3, engine.Created())
	assert.Zero(t, engine.Calls(ovirtsim.Shutdown, ovirtsim.Stop, ovirtsim.Remove))
}
