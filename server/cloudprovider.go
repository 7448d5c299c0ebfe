package server

import (
	"context"

	"google.golang.org/protobuf/types/known/anypb"

	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
)

// cloudProvider answers the stock autoscaler's calls.
type cloudProvider struct {
	pb.UnimplementedCloudProviderServer
	manager *groups.Manager
	tls     *TLS
}

var errNoNode = providers.Errorf(providers.ErrInvalid, "node: a node is required")

func (c *cloudProvider) NodeGroups(context.Context, *pb.NodeGroupsRequest) (*pb.NodeGroupsResponse, error) {
	snapshot := c.manager.Snapshot()
	return snapshot.NodeGroups, snapshot.Err
}

func (c *cloudProvider) NodeGroupForNode(ctx context.Context, request *pb.NodeGroupForNodeRequest) (*pb.NodeGroupForNodeResponse, error) {
	if request.GetNode() == nil {
		return nil, errNoNode
	}
	snapshot := c.manager.Snapshot()
	if view := snapshot.Lookup(request.GetNode(), c.tls.admit(ctx, true) == nil); view != nil {
		return &pb.NodeGroupForNodeResponse{NodeGroup: view.NodeGroup}, snapshot.Err
	}
	return &pb.NodeGroupForNodeResponse{NodeGroup: &pb.NodeGroup{}}, snapshot.Err
}

func (c *cloudProvider) NodeGroupTargetSize(_ context.Context, request *pb.NodeGroupTargetSizeRequest) (*pb.NodeGroupTargetSizeResponse, error) {
	view, err := c.manager.Snapshot().Group(request.GetId())
	if err != nil {
		return nil, err
	}
	return &pb.NodeGroupTargetSizeResponse{TargetSize: view.Target}, nil
}

func (c *cloudProvider) NodeGroupNodes(_ context.Context, request *pb.NodeGroupNodesRequest) (*pb.NodeGroupNodesResponse, error) {
	snapshot := c.manager.Snapshot()
	view, err := snapshot.Group(request.GetId())
	if err != nil {
		return nil, err
	}
	instances := make([]*pb.Instance, len(view.Members))
	for i := range view.Members {
		member := &view.Members[i]
		instances[i] = member.Instance(snapshot.Node(member))
	}
	return &pb.NodeGroupNodesResponse{Instances: instances}, nil
}

func (c *cloudProvider) NodeGroupTemplateNodeInfo(_ context.Context, request *pb.NodeGroupTemplateNodeInfoRequest) (*pb.NodeGroupTemplateNodeInfoResponse, error) {
	view, err := c.manager.Snapshot().Group(request.GetId())
	if err != nil {
		return nil, err
	}
	return &pb.NodeGroupTemplateNodeInfoResponse{NodeInfo: view.TemplateBytes, NodeBytes: view.TemplateBytes}, nil
}

func (c *cloudProvider) NodeGroupIncreaseSize(ctx context.Context, request *pb.NodeGroupIncreaseSizeRequest) (*pb.NodeGroupIncreaseSizeResponse, error) {
	return &pb.NodeGroupIncreaseSizeResponse{}, c.manager.Increase(ctx, request.GetId(), int(request.GetDelta()))
}

func (c *cloudProvider) NodeGroupDecreaseTargetSize(ctx context.Context, request *pb.NodeGroupDecreaseTargetSizeRequest) (*pb.NodeGroupDecreaseTargetSizeResponse, error) {
	return &pb.NodeGroupDecreaseTargetSizeResponse{}, c.manager.Decrease(ctx, request.GetId(), int(request.GetDelta()))
}

func (c *cloudProvider) NodeGroupDeleteNodes(ctx context.Context, request *pb.NodeGroupDeleteNodesRequest) (*pb.NodeGroupDeleteNodesResponse, error) {
	return &pb.NodeGroupDeleteNodesResponse{}, c.manager.Delete(ctx, request.GetId(), request.GetNodes())
}

func (c *cloudProvider) Refresh(context.Context, *pb.RefreshRequest) (*pb.RefreshResponse, error) {
	c.manager.Nudge()
	return &pb.RefreshResponse{}, c.manager.Snapshot().Err
}

// Cleanup stops nothing: the server outlives any one autoscaler.
func (c *cloudProvider) Cleanup(context.Context, *pb.CleanupRequest) (*pb.CleanupResponse, error) {
	return &pb.CleanupResponse{}, nil
}

func (c *cloudProvider) GPULabel(context.Context, *pb.GPULabelRequest) (*pb.GPULabelResponse, error) {
	return &pb.GPULabelResponse{Label: c.manager.Snapshot().GPUs.Label}, nil
}

func (c *cloudProvider) GetAvailableGPUTypes(context.Context, *pb.GetAvailableGPUTypesRequest) (*pb.GetAvailableGPUTypesResponse, error) {
	gpus, types := c.manager.Snapshot().GPUs, map[string]*anypb.Any{}
	for _, name := range gpus.Types {
		types[name] = &anypb.Any{}
	}
	for _, view := range c.manager.Snapshot().Views {
		if name := view.Template.Node.Labels[gpus.Label]; name != "" {
			types[name] = &anypb.Any{}
		}
	}
	return &pb.GetAvailableGPUTypesResponse{GpuTypes: types}, nil
}
