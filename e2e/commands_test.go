//go:build e2e

package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
)

func outrigger(t *testing.T, args ...string) (string, error) {
	output, err := harness.Command(t, harness.Binary(t, "outrigger"), args...).CombinedOutput()
	return string(output), err
}

func TestCheckFindsTroubleAndChangesNothing(t *testing.T) {
	t.Parallel()
	aws := startAccount(t,
		awssim.Group{Name: "wide", Max: 5, Desired: 2, Zones: []string{"us-east-1a", "us-east-1b"}},
		awssim.Group{Name: "spot", Max: 5, Tags: map[string]string{labelTag + "pool": "spot", labelTag + "market": "cheap"}})
	output, err := outrigger(t, "check", aws.config())
	require.NoError(t, err, output)
	assert.Regexp(t, `cpu +2 +1930m +computed for m5.large`, output)
	assert.Contains(t, output, "group wide spans 2 zones with AZRebalance on")
	assert.Contains(t, output, "groups spot and wide look alike but will not be balanced: label market differs")

	cluster := harness.StartCluster(t)
	cluster.StartKubelets(aws.machines(func(i awssim.Instance) string { return "openstack:///" + i.ID }))
	aws.Deny("SetDesiredCapacity", "SetInstanceProtection")
	aws.SetLatency(400 * time.Millisecond)
	output, err = outrigger(t, "check", aws.config(), "--kubeconfig="+cluster.Kubeconfig)
	require.Error(t, err, output)
	assert.Contains(t, output, "FAULT: no group can grow: the role may not call autoscaling:SetDesiredCapacity")
	assert.Contains(t, output, "warning: unfilled slots cannot be given up: the role may not call autoscaling:SetInstanceProtection")
	assert.Regexp(t, `FAULT: Node node-\w+ has providerID openstack:///i-\w+, which will not match`, output)
	assert.Regexp(t, `\ds: \w+ing `, output, "a long run shows progress")
	assert.Equal(t, []int{2, 0}, aws.sizes())
	assert.Empty(t, aws.Terminated())

	aws.Deny("DescribeAutoScalingGroups")
	output, err = outrigger(t, "check", aws.config())
	require.Error(t, err)
	assert.Contains(t, output, "FAULT: back end simulated cannot be read")
}

func TestStatusShowsGroupsMachinesAndErrors(t *testing.T) {
	t.Parallel()
	aws := startAccount(t, awssim.Group{Name: "web", Max: 5, Desired: 2}, awssim.Group{Name: "scarce", Max: 5, LaunchError: awssim.SoldOut})
	provider := harness.Serve(t, aws.config())
	address := "--address=" + provider.Address
	watch := harness.Start(t, harness.Command(t, harness.Binary(t, "outrigger"), "status", "--watch", address))
	harness.Eventually(t, func(t *assert.CollectT) { assert.Regexp(t, `web +simulated +0 +5 +2 +2 +0 +0 +0 +ok`, watch.Log()) })
	require.NoError(t, increase(t.Context(), provider, "scarce", 1))
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Regexp(t, `scarce: last error: InsufficientInstanceCapacity: .* \(\d+s ago\)`, watch.Log())
	})
	waitForMetric(t, provider, `outrigger_provisioning_failures_total{backend="simulated",group="scarce"} 1`)

	output, err := outrigger(t, "status", "web", address)
	require.NoError(t, err, output)
	assert.Regexp(t, aws.Instances("web")[1].ProviderID()+` +running`, output)
	for _, format := range []string{"json", "yaml"} {
		output, err := outrigger(t, "status", "web", "-o", format, address)
		require.NoError(t, err, output)
		var parsed struct{ Groups []struct{ TargetSize int } }
		require.NoError(t, yaml.Unmarshal([]byte(output), &parsed))
		assert.Equal(t, 2, parsed.Groups[0].TargetSize)
	}
	output, err = outrigger(t, "status", "nobody", address)
	require.Error(t, err)
	assert.Contains(t, output, `there is no group "nobody"`)
}
