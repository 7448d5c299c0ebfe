//go:build e2e

package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt/ovirtsim"
)

var ovirtTiming = ovirtsim.Timing{Clone: time.Second, Boot: time.Second, Shutdown: 2 * time.Second}

func TestOVirtNodesAreNamedAndDeletedAcrossKills(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	engine, cluster := harness.StartOVirt(t, ovirtTiming), harness.StartCluster(t)
	flags := []string{engine.ConfigFlag("parallelism: 1, groups: [{name: web, max: 5, cluster: Default, template: node}]"), "--kubeconfig=" + cluster.Kubeconfig}
	provider := harness.Serve(t, flags...)
	require.NoError(t, increase(ctx, provider, "web", 3))
	provider.Kill()
	provider = harness.Serve(t, flags...)
	harness.Eventually(t, func(t *assert.CollectT) {
		require.Len(t, engine.VMs(), 3)
		for _, vm := range engine.VMs() {
			assert.Equal(t, "up", vm.Status)
		}
	})

	nodes, vms := cluster.CoreV1().Nodes(), engine.VMs()
	register := func(name, systemUUID string) {
		_, err := nodes.Create(ctx, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Status: corev1.NodeStatus{NodeInfo: corev1.NodeSystemInfo{SystemUUID: systemUUID}},
		}, metav1.CreateOptions{})
		require.NoError(t, err)
	}
	register("control-plane", engine.AddVM(ovirtsim.VM{}).ID)
	for _, vm := range vms {
		register(vm.Name, strings.ToUpper(vm.ID))
	}
	providerID := func(t require.TestingT, name string) string {
		node, err := nodes.Get(ctx, name, metav1.GetOptions{})
		require.NoError(t, err)
		return node.Spec.ProviderID
	}
	harness.Eventually(t, func(t *assert.CollectT) {
		for _, vm := range vms {
			assert.Equal(t, vm.ProviderID(), providerID(t, vm.Name))
		}
	})

	engine.AttachVolume(vms[0].ID)
	require.NoError(t, deleteNode(ctx, provider, "web", &pb.ExternalGrpcNode{Name: vms[0].Name, ProviderID: vms[0].ProviderID()}))
	provider.Kill()
	engine.Destroy(vms[1].ID) // by an operator, while nobody is looking
	provider = harness.Serve(t, flags...)
	harness.Eventually(t, func(t *assert.CollectT) {
		for _, vm := range vms[:2] {
			_, err := nodes.Get(ctx, vm.Name, metav1.GetOptions{})
			assert.True(t, apierrors.IsNotFound(err), vm.Name)
		}
		assert.Equal(t, []string{vms[2].ProviderID()}, instanceIDs(ctx, t, provider, "web"))
	})
	assert.Equal(t, vms[2].ProviderID(), providerID(t, vms[2].Name))
	assert.Empty(t, providerID(t, "control-plane"))
	assert.Equal(t, []string{vms[0].ID}, engine.Removed())
	assert.Equal(t, 3, engine.Created())
	assert.Empty(t, engine.LostVolumes())
}

// Field report: working nodes replaced as unregistered, because one side knew them by a bare UUID.
func TestStockKeepsOVirtNodesHoweverTheyAreSpelled(t *testing.T) {
	for name, c := range map[string]struct {
		spell         func(ovirtsim.VM) string
		clusterAccess bool
	}{
		"with the scheme":      {ovirtsim.VM.ProviderID, false},
		"bare":                 {func(vm ovirtsim.VM) string { return vm.ID }, false},
		"bare with kubeconfig": {func(vm ovirtsim.VM) string { return strings.ToUpper(vm.ID) }, true},
	} {
		t.Run(name, func(t *testing.T) {
			harness.NeedStockAutoscaler(t)
			t.Parallel()
			engine, cluster := harness.StartOVirt(t, ovirtTiming), harness.StartCluster(t)
			engine.AddMembers(harness.OVirtCluster, "web", 3)
			size := corev1.ResourceList{"cpu": resource.MustParse("4"), "memory": resource.MustParse("9800Mi"), "pods": resource.MustParse("110")}
			cluster.StartKubelets(func() (machines []harness.Machine) {
				for _, vm := range engine.VMs() {
					if vm.Status == "up" {
						machines = append(machines, harness.Machine{Name: vm.Name, ProviderID: c.spell(vm), Capacity: size, Allocatable: size})
					}
				}
				return machines
			})
			cluster.StartScheduler()
			flags := []string{engine.ConfigFlag("groups: [{name: web, min: 3, max: 6, cluster: Default, template: node, cpu: {sockets: 4}, memory: 12Gi}]")}
			if c.clusterAccess {
				flags = append(flags, "--kubeconfig="+cluster.Kubeconfig)
			}
			pods := harness.Workload{Name: "web", CPU: "100m", Memory: "2Gi"} // four to a Node
			cluster.AddPods(pods, 18)
			autoscaler := cluster.StartStockAutoscaler(harness.Serve(t, flags...), shortProvisionTime,
				"--max-nodes-total=9", "--cores-total=24:40", "--memory-total=96:256", "--balance-similar-node-groups")

			cluster.WaitForRunning(pods, 18)
			autoscaler.RunFor(2 * provisionTime)
			require.Len(t, engine.VMs(), 5)

			cluster.AddPods(pods, 6)
			cluster.WaitForRunning(pods, 24)
			autoscaler.RunFor(provisionTime)
			assert.Zero(t, autoscaler.Metric(t, "unregistered_nodes_count"))
			assert.Equal(t, 3, engine.Created())
			assert.Zero(t, engine.Calls(ovirtsim.Shutdown, ovirtsim.Stop, ovirtsim.Remove))
		})
	}
}
