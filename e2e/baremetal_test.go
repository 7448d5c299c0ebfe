//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal/redfishsim"
)

// rackFlags serve one group, rack, of these hosts.
func rackFlags(t *testing.T, cluster *harness.Cluster, hosts ...string) []string {
	return []string{"--kubeconfig=" + cluster.Kubeconfig, "--config=" + harness.WriteFile(t, "outrigger.yaml", fmt.Sprintf(`
polling: {rest: 500ms, busy: 100ms, staleAfter: 1m}
backends:
- baremetal:
    credentials: {directory: %q}
    timeouts: {shutdown: 5s}
    groups:
    - {name: rack, resources: {cpu: 16}, hosts: [%s]}
`, harness.BMCSecret(t), strings.Join(hosts, ", ")))}
}

// registerHost makes a Node as a kubelet with no --provider-id does, and waits for it to be given one.
func registerHost(t *testing.T, cluster *harness.Cluster, node *corev1.Node, providerID string) {
	node.UID = ""
	_, err := cluster.CoreV1().Nodes().Create(t.Context(), node, metav1.CreateOptions{})
	require.NoError(t, err)
	harness.Eventually(t, func(c *assert.CollectT) {
		named, err := cluster.CoreV1().Nodes().Get(t.Context(), node.Name, metav1.GetOptions{})
		require.NoError(c, err)
		assert.Equal(c, providerID, named.Spec.ProviderID)
	})
}

func awaitEmptyRack(t *testing.T, cluster *harness.Cluster, provider *harness.Provider, deletedNode string) {
	harness.Eventually(t, func(c *assert.CollectT) { assert.Empty(c, instanceIDs(t.Context(), c, provider, "rack")) })
	_, err := cluster.CoreV1().Nodes().Get(t.Context(), deletedNode, metav1.GetOptions{})
	assert.True(t, apierrors.IsNotFound(err), "the Node is deleted: %v", err)
}

func TestBareMetalOverIPMI(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	cluster, bmc := harness.StartCluster(t), harness.StartIPMI(t, "3335444fc0c658804410004c4c4c4544")
	flags := rackFlags(t, cluster, fmt.Sprintf("{name: metal, bmc: %q}", bmc.Address))
	provider := harness.Serve(t, flags...)
	require.ErrorContains(t, increase(ctx, provider, "rack", 1), "declare the resources", "IPMI gives no size")

	// Someone else powers it on, and its Node is known only by a UUID in another byte order.
	provider.Kill()
	bmc.PowerOn()
	provider = harness.Serve(t, flags...)
	host := redfishsim.State{Host: redfishsim.Host{Name: "worker-7", UUID: "4c4c4544-004c-4410-8058-c6c04f443533", Threads: 16, MemoryGiB: 64}}
	remove := func() {
		registerHost(t, cluster, host.Node(), "baremetal://metal")
		require.NoError(t, deleteNode(ctx, provider, "rack", &pb.ExternalGrpcNode{Name: host.Name, ProviderID: "baremetal://metal"}))
		awaitEmptyRack(t, cluster, provider, host.Name)
		require.False(t, bmc.On())
	}
	remove()
	require.Equal(t, []string{"set shutdown 1"}, bmc.Commands())

	provider.Kill()
	provider = harness.Serve(t, flags...)
	assert.Equal(t, host.Node().Status.Allocatable.Memory().Value(), templateNode(ctx, t, provider, "rack").Status.Allocatable.Memory().Value())
	require.NoError(t, increase(ctx, provider, "rack", 1))
	harness.Eventually(t, func(c *assert.CollectT) { assert.True(c, bmc.On()) })
	bmc.Hang()
	remove()
	assert.Equal(t, []string{"set shutdown 1", "set power 1", "set shutdown 1", "set power 0"}, bmc.Commands())
}

func TestBareMetalRecordsSurviveAKill(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	cluster, sim := harness.StartCluster(t), redfishsim.New()
	flags := rackFlags(t, cluster,
		harness.StartRedfish(t, sim, redfishsim.Host{Name: "theirs", On: true}),
		harness.StartRedfish(t, sim, redfishsim.Host{Name: "cordoned"}),
		harness.StartRedfish(t, sim, redfishsim.Host{Name: "ours", Vendor: redfishsim.ILO4}))
	cordoned := sim.State("cordoned").Node()
	cordoned.UID, cordoned.Spec.Unschedulable = "", true
	cordoned, err := cluster.CoreV1().Nodes().Create(ctx, cordoned, metav1.CreateOptions{})
	require.NoError(t, err)

	provider := harness.Serve(t, flags...)
	harness.Eventually(t, func(c *assert.CollectT) { assert.NoError(c, increase(ctx, provider, "rack", 1)) })
	harness.Eventually(t, func(c *assert.CollectT) { assert.True(c, sim.State("ours").On) })
	provider.Kill()

	provider = harness.Serve(t, flags...)
	harness.Eventually(t, func(c *assert.CollectT) {
		assert.Equal(c, []string{"baremetal://ours"}, instanceIDs(ctx, c, provider, "rack"))
	})
	assert.Equal(t, codes.FailedPrecondition, status.Code(increase(ctx, provider, "rack", 1)), "no other host is spare")
	assert.Equal(t, codes.InvalidArgument, status.Code(deleteNode(ctx, provider, "rack", &pb.ExternalGrpcNode{ProviderID: "baremetal://theirs"})))

	registerHost(t, cluster, sim.State("ours").Node(), "baremetal://ours")
	sim.SetFaults("ours", redfishsim.Faults{IgnoreShutdown: true})
	require.NoError(t, deleteNode(ctx, provider, "rack", &pb.ExternalGrpcNode{Name: "ours", ProviderID: "baremetal://ours"}))
	provider.Kill()

	provider = harness.Serve(t, flags...)
	awaitEmptyRack(t, cluster, provider, "ours")
	assert.False(t, sim.State("ours").On)
	assert.Empty(t, append(sim.State("theirs").Resets, sim.State("cordoned").Resets...))
	kept, err := cluster.CoreV1().Nodes().Get(ctx, "cordoned", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, cordoned.UID, kept.UID)
	assert.True(t, kept.Spec.Unschedulable)
	assert.NotContains(t, provider.Log(), redfishsim.Password)
}
