//go:build e2e

package e2e

import (
	"context"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
)

func instanceIDs(ctx context.Context, t require.TestingT, p *harness.Provider, group string) (ids []string) {
	reply, err := p.NodeGroupNodes(ctx, &pb.NodeGroupNodesRequest{Id: group})
	require.NoError(t, err)
	for _, instance := range reply.GetInstances() {
		ids = append(ids, instance.GetId())
	}
	return ids
}

func templateNode(ctx context.Context, t require.TestingT, p *harness.Provider, group string) *corev1.Node {
	reply, err := p.NodeGroupTemplateNodeInfo(ctx, &pb.NodeGroupTemplateNodeInfoRequest{Id: group})
	require.NoError(t, err)
	var node corev1.Node
	require.NoError(t, node.Unmarshal(reply.GetNodeBytes()))
	return &node
}

func increase(ctx context.Context, p *harness.Provider, group string, delta int32) error {
	_, err := p.NodeGroupIncreaseSize(ctx, &pb.NodeGroupIncreaseSizeRequest{Id: group, Delta: delta})
	return err
}

func deleteNode(ctx context.Context, p *harness.Provider, group string, node *pb.ExternalGrpcNode) error {
	_, err := p.NodeGroupDeleteNodes(ctx, &pb.NodeGroupDeleteNodesRequest{Id: group, Nodes: []*pb.ExternalGrpcNode{node}})
	return err
}
