//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
)

const cloudProvider = "clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider"

func grpcurl(t *testing.T, args ...string) (string, error) {
	output, err := harness.Command(t, harness.Tool(t, "grpcurl"), args...).CombinedOutput()
	return string(output), err
}

func TestGrpcurlDrivesTheSandboxByReflection(t *testing.T) {
	t.Parallel()
	command := harness.Command(t, harness.Binary(t, "outrigger"), "sandbox")
	command.Env = []string{"AWS_EC2_METADATA_DISABLED=true"} // a newcomer has no credentials and no region
	sandbox := harness.StartProvider(t, command)
	call := func(c require.TestingT, method, request string, reply proto.Message) {
		output, err := grpcurl(t, "-plaintext", "-d", request, sandbox.Address, cloudProvider+"/"+method)
		require.NoError(c, err, output)
		require.NoError(c, protojson.Unmarshal([]byte(output), reply))
	}

	services, err := grpcurl(t, "-plaintext", sandbox.Address, "list")
	require.NoError(t, err, services)
	for _, service := range []string{cloudProvider, "outrigger.v1.ProviderService", "grpc.health.v1.Health"} {
		assert.Contains(t, services, service)
	}

	var groups pb.NodeGroupsResponse
	harness.Eventually(t, func(t *assert.CollectT) { call(t, "NodeGroups", "{}", &groups) })
	require.NotEmpty(t, groups.GetNodeGroups())
	group := groups.GetNodeGroups()[0].GetId()
	var before pb.NodeGroupTargetSizeResponse
	call(t, "NodeGroupTargetSize", fmt.Sprintf(`{"id": %q}`, group), &before)
	call(t, "NodeGroupIncreaseSize", fmt.Sprintf(`{"id": %q, "delta": 1}`, group), &pb.NodeGroupIncreaseSizeResponse{})
	harness.Eventually(t, func(t *assert.CollectT) {
		var nodes pb.NodeGroupNodesResponse
		call(t, "NodeGroupNodes", fmt.Sprintf(`{"id": %q}`, group), &nodes)
		running := slices.DeleteFunc(nodes.GetInstances(), func(i *pb.Instance) bool {
			return i.GetStatus().GetInstanceState() != pb.InstanceStatus_instanceRunning
		})
		assert.Len(t, running, int(before.GetTargetSize())+1)
	})

	assert.Contains(t, sandbox.Log(), "grpcurl")
	assert.Contains(t, sandbox.Log(), sandbox.Address)
}

func TestTheGrpcurlPageWorks(t *testing.T) {
	t.Parallel()
	sandbox := harness.StartProvider(t, harness.Command(t, harness.Binary(t, "outrigger"), "sandbox"))
	harness.Eventually(t, func(c *assert.CollectT) {
		_, err := sandbox.NodeGroups(t.Context(), &pb.NodeGroupsRequest{})
		assert.NoError(c, err)
	})
	page, err := os.ReadFile("../docs/grpcurl.md")
	require.NoError(t, err)
	script := "PATH=" + filepath.Dir(harness.Tool(t, "grpcurl")) + ":$PATH\n"
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		script += strings.ReplaceAll(block[1], "127.0.0.1:8086", sandbox.Address)
	}
	output, err := harness.Command(t, "sh", "-ec", script).CombinedOutput()
	require.NoError(t, err, string(output))
	assert.Contains(t, string(output), `"nodeGroup": {`)
	assert.Contains(t, string(output), `"SERVING"`)
	assert.Regexp(t, `"targetSize": 4\s*}\s*$`, string(output))
}
