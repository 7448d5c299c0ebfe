package server

import (
	"context"

	pb "github.com/outrigger-autoscaler/outrigger/proto/outrigger/v1"
	"github.com/outrigger-autoscaler/outrigger/providers"
)

func (p *providerService) Resize(ctx context.Context, request *pb.ResizeRequest) (*pb.ResizeResponse, error) {
	if request.ExpectedSize == nil || request.TargetSize == nil {
		return nil, providers.Errorf(providers.ErrInvalid, "expected_size, target_size: both are required")
	}
	return &pb.ResizeResponse{}, p.manager.Resize(ctx, request.GetGroup(), int(request.GetExpectedSize()), int(request.GetTargetSize()))
}

func (p *providerService) Reread(ctx context.Context, request *pb.RereadRequest) (*pb.RereadResponse, error) {
	return &pb.RereadResponse{}, p.manager.Reread(ctx, request.GetGroup())
}
