package remote

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"
	corev1 "k8s.io/api/core/v1"

	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
)

// refreshDetails reads what seldom changes. If that fails, the last good details serve; with none, the group is frozen.
func (p *poller) refreshDetails(ctx context.Context, g *polledGroup) {
	if !g.detailsAt.IsZero() && time.Since(g.detailsAt) < detailsLife {
		return
	}
	var details reading
	var err error
	if details.template, err = p.readTemplate(ctx, g.id); err == nil {
		details.Options, err = p.readOptions(ctx, g.id)
	}
	if err != nil {
		if g.detailsAt.IsZero() {
			g.details.Frozen = fmt.Sprintf("its template or options cannot be read: %s", status.Convert(err).Message())
		}
		return
	}
	if details.PricePerHour, err = p.readPrice(ctx, g.id, details.template); err != nil && !refused(err) {
		details.PricePerHour = g.details.PricePerHour
	}
	g.details, g.detailsAt = details, time.Now()
}

func (p *poller) readTemplate(ctx context.Context, id string) ([]byte, error) {
	reply, err := p.stock.NodeGroupTemplateNodeInfo(ctx, &pb.NodeGroupTemplateNodeInfoRequest{Id: id})
	switch {
	case unsupported(err):
		return nil, nil
	case len(reply.GetNodeBytes()) > 0:
		return reply.GetNodeBytes(), nil
	}
	return reply.GetNodeInfo(), err
}

// readOptions asks twice, with different defaults. The provider echoes those, so what comes back the same is an override.
func (p *poller) readOptions(ctx context.Context, id string) (Options, error) {
	var replies [2]*pb.NodeGroupAutoscalingOptions
	for i := range replies {
		threshold, duration := 0.5+float64(i)/10, time.Duration(i+1)*10*time.Minute
		older, newer := &pb.KubeDuration{Duration: int64(duration)}, durationpb.New(duration)
		reply, err := p.stock.NodeGroupGetOptions(ctx, &pb.NodeGroupAutoscalingOptionsRequest{Id: id, Defaults: &pb.NodeGroupAutoscalingOptions{
			ScaleDownUtilizationThreshold: threshold, ScaleDownGpuUtilizationThreshold: threshold,
			ZeroOrMaxNodeScaling: i == 1, IgnoreDaemonSetsUtilization: i == 1,
			ScaleDownUnneededTime: older, ScaleDownUnreadyTime: older, MaxNodeProvisionTime: older,
			ScaleDownUnneededDuration: newer, ScaleDownUnreadyDuration: newer, MaxNodeProvisionDuration: newer,
		}})
		if err != nil && !unsupported(err) {
			return Options{}, err
		}
		if replies[i] = reply.GetNodeGroupAutoscalingOptions(); replies[i] == nil {
			return Options{}, nil
		}
	}
	a, b := replies[0], replies[1]
	return Options{
		UtilizationThreshold:        ifSame(a.ScaleDownUtilizationThreshold, b.ScaleDownUtilizationThreshold),
		GPUUtilizationThreshold:     ifSame(a.ScaleDownGpuUtilizationThreshold, b.ScaleDownGpuUtilizationThreshold),
		ZeroOrMax:                   ifSame(a.ZeroOrMaxNodeScaling, b.ZeroOrMaxNodeScaling),
		IgnoreDaemonSetsUtilization: ifSame(a.IgnoreDaemonSetsUtilization, b.IgnoreDaemonSetsUtilization),
		UnneededTime:                sameDuration(a.ScaleDownUnneededDuration, b.ScaleDownUnneededDuration, a.ScaleDownUnneededTime, b.ScaleDownUnneededTime),
		UnreadyTime:                 sameDuration(a.ScaleDownUnreadyDuration, b.ScaleDownUnreadyDuration, a.ScaleDownUnreadyTime, b.ScaleDownUnreadyTime),
		ProvisionTime:               sameDuration(a.MaxNodeProvisionDuration, b.MaxNodeProvisionDuration, a.MaxNodeProvisionTime, b.MaxNodeProvisionTime),
	}, nil
}

func ifSame[T comparable](a, b T) *T {
	if a != b {
		return nil
	}
	return &a
}

// sameDuration looks in both generations' fields: a provider may hand back, untouched, those that it does not know.
func sameDuration(a, b *durationpb.Duration, olderA, olderB *pb.KubeDuration) *time.Duration {
	switch {
	case a != nil && a.AsDuration() == b.AsDuration():
		return new(a.AsDuration())
	case olderA != nil:
		return ifSame(time.Duration(olderA.GetDuration()), time.Duration(olderB.GetDuration()))
	}
	return nil
}

// readPrice prices the template for an hour, under the name that the stock autoscaler would give it.
func (p *poller) readPrice(ctx context.Context, id string, template []byte) (*float64, error) {
	var node corev1.Node
	_ = node.Unmarshal(template) // one that cannot be read freezes the group later
	start := time.Now().Unix()
	end := start + int64(time.Hour/time.Second)
	reply, err := p.stock.PricingNodePrice(ctx, &pb.PricingNodePriceRequest{
		Node:      &pb.ExternalGrpcNode{Name: pb.TemplateNamePrefix + id + "-0", ProviderID: node.Spec.ProviderID, Labels: node.Labels, Annotations: node.Annotations},
		StartTime: &pb.KubeTime{Seconds: start}, EndTime: &pb.KubeTime{Seconds: end},
		StartTimestamp: &timestamppb.Timestamp{Seconds: start}, EndTimestamp: &timestamppb.Timestamp{Seconds: end},
	})
	if err != nil {
		return nil, err
	}
	return new(reply.GetPrice()), nil
}
