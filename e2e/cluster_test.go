//go:build e2e

package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
)

func TestMachinesAreSpelledAsTheirNodesAre(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	aws, cluster := startAccount(t, awssim.Group{Name: "web", Max: 5, Desired: 1}), harness.StartCluster(t)
	provider := harness.Serve(t, aws.config(), "--kubeconfig="+cluster.Kubeconfig)
	instance := aws.Instances("web")[0]
	require.Equal(t, []string{instance.ProviderID()}, instanceIDs(ctx, t, provider, "web"))

	cluster.StartKubelets(aws.machines(zoneless))
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Equal(t, []string{zoneless(instance)}, instanceIDs(ctx, t, provider, "web"))
	})

	err := deleteNode(ctx, provider, "web", &pb.ExternalGrpcNode{
		Name: instance.ProviderID(), ProviderID: instance.ProviderID(),
		Annotations: map[string]string{"k8s.io/cluster-autoscaler/fake-node-reason": "unregistered"},
	})
	assert.Equal(t, codes.FailedPrecondition, status.Code(err), err)
	assert.Empty(t, aws.Terminated())
}

func TestAnEmptyGroupLearnsFromANodeOfItsShape(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	aws := startAccount(t, awssim.Group{Name: "busy", Max: 5, Desired: 1}, awssim.Group{Name: "empty", Max: 5})
	cluster := harness.StartCluster(t)
	provider := harness.Serve(t, aws.config(), "--kubeconfig="+cluster.Kubeconfig)
	reported := nodeAllocatable.Memory().Value()
	require.NotEqual(t, reported, templateNode(ctx, t, provider, "empty").Status.Allocatable.Memory().Value())

	cluster.StartKubelets(aws.machines(awssim.Instance.ProviderID))
	harness.Eventually(t, func(t *assert.CollectT) {
		template := templateNode(ctx, t, provider, "empty")
		assert.Equal(t, reported, template.Status.Allocatable.Memory().Value())
		assert.Equal(t, "empty", template.Labels["pool"])
	})
}

func TestTwoInstancesLoseNoWrite(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	aws := startAccount(t, awssim.Group{Name: "web", Max: 20, Desired: 2, TerminateTime: time.Hour})
	cluster := harness.StartCluster(t)
	flags := []string{aws.config(), "--kubeconfig=" + cluster.Kubeconfig}
	instances := []*harness.Provider{harness.Serve(t, flags...), harness.Serve(t, flags...)}
	// With latency, unguarded writers would read the same count and overwrite each other.
	aws.SetLatency(50 * time.Millisecond)
	victim := aws.Instances("web")[1]

	var writes errgroup.Group
	for _, provider := range instances {
		writes.Go(func() error {
			return deleteNode(ctx, provider, "web", &pb.ExternalGrpcNode{Name: "victim", ProviderID: victim.ProviderID()})
		})
		for range 4 {
			writes.Go(func() error { return increase(ctx, provider, "web", 1) })
		}
	}
	require.NoError(t, writes.Wait())
	assert.Equal(t, []int{2 + 8 - 1}, aws.sizes())
	assert.Equal(t, []string{victim.ID}, aws.Terminated())

	harness.Eventually(t, func(t *assert.CollectT) {
		leases, err := cluster.CoordinationV1().Leases(metav1.NamespaceDefault).List(ctx, metav1.ListOptions{})
		require.NoError(t, err)
		require.Len(t, leases.Items, 1)
		assert.Nil(t, leases.Items[0].Spec.HolderIdentity)
	})
}
