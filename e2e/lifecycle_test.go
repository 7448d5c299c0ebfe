//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
)

func TestReadyOnlyOnceAWSHasAnswered(t *testing.T) {
	t.Parallel()
	aws := startAccount(t, awssim.Group{Name: "web", Max: 5, Desired: 2})
	aws.Deny("DescribeAutoScalingGroups")
	provider := harness.ServeUnready(t, aws.config())
	harness.Eventually(t, func(t *assert.CollectT) { assert.Positive(t, aws.Calls("DescribeAutoScalingGroups")) })

	_, err := harness.Get(provider.MetricsURL + "/healthz")
	require.NoError(t, err)
	_, err = harness.Get(provider.MetricsURL + "/readyz")
	require.ErrorContains(t, err, "503")
	_, err = provider.NodeGroups(t.Context(), &pb.NodeGroupsRequest{})
	require.Equal(t, codes.Unavailable, status.Code(err))

	aws.Deny()
	provider.WaitUntilReady()
	require.NoError(t, increase(t.Context(), provider, "web", 1))
	metrics, err := harness.Get(provider.MetricsURL + "/metrics")
	require.NoError(t, err)
	assert.Contains(t, metrics, `outrigger_backend_up{backend="simulated"} 1`)
	assert.Contains(t, metrics, `outrigger_group_target_size{backend="simulated",group="web"} 3`)
	assert.Contains(t, metrics, `grpc_server_handled_total{grpc_code="OK",grpc_method="NodeGroupIncreaseSize"`)
}

func TestSIGTERMLetsAWriteFinish(t *testing.T) {
	t.Parallel()
	aws := startAccount(t, awssim.Group{Name: "web", Max: 5})
	provider := harness.Serve(t, aws.config())
	arrived, proceed := make(chan struct{}), make(chan struct{})
	aws.Before("SetDesiredCapacity", func() {
		close(arrived)
		select {
		case <-proceed:
		case <-t.Context().Done():
		}
	})
	result := make(chan error, 1)
	go func() { result <- increase(t.Context(), provider, "web", 2) }()
	select {
	case <-arrived:
	case err := <-result:
		t.Fatalf("the write ended before it reached AWS: %v", err)
	}

	provider.Terminate()
	harness.Eventually(t, func(t *assert.CollectT) {
		_, err := harness.Get(provider.MetricsURL + "/readyz")
		assert.Error(t, err)
	})
	close(proceed)

	require.NoError(t, <-result)
	assert.Zero(t, provider.ExitCode())
	assert.Equal(t, []int{2}, aws.sizes())
}
