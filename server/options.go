package server

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"k8s.io/utils/ptr"

	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers"
)

// NodeGroupGetOptions echoes the defaults, because the caller reads a missing
// field as zero. With nothing to override it does not reply at all: from 1.35
// on, any reply also zeroes the caller's node start-up grace.
func (c *cloudProvider) NodeGroupGetOptions(_ context.Context, request *pb.NodeGroupAutoscalingOptionsRequest) (*pb.NodeGroupAutoscalingOptionsResponse, error) {
	view, err := c.manager.Snapshot().Group(request.GetId())
	if err != nil {
		return nil, err
	}
	over, defaults := view.Declared.Options, request.GetDefaults()
	if over == (providers.Options{}) {
		return nil, errNoOptions
	}
	options := &pb.NodeGroupAutoscalingOptions{
		ScaleDownUtilizationThreshold:    float64(ptr.Deref(over.ScaleDownUtilizationThreshold, providers.Fraction(defaults.GetScaleDownUtilizationThreshold()))),
		ScaleDownGpuUtilizationThreshold: float64(ptr.Deref(over.ScaleDownGPUUtilizationThreshold, providers.Fraction(defaults.GetScaleDownGpuUtilizationThreshold()))),
		ZeroOrMaxNodeScaling:             bool(ptr.Deref(over.ZeroOrMaxNodeScaling, providers.Switch(defaults.GetZeroOrMaxNodeScaling()))),
		IgnoreDaemonSetsUtilization:      bool(ptr.Deref(over.IgnoreDaemonSetsUtilization, providers.Switch(defaults.GetIgnoreDaemonSetsUtilization()))),
	}
	options.ScaleDownUnneededTime, options.ScaleDownUnneededDuration = bothForms(over.ScaleDownUnneededTime, defaults.GetScaleDownUnneededTime(), defaults.GetScaleDownUnneededDuration())
	options.ScaleDownUnreadyTime, options.ScaleDownUnreadyDuration = bothForms(over.ScaleDownUnreadyTime, defaults.GetScaleDownUnreadyTime(), defaults.GetScaleDownUnreadyDuration())
	options.MaxNodeProvisionTime, options.MaxNodeProvisionDuration = bothForms(over.MaxNodeProvisionTime, defaults.GetMaxNodeProvisionTime(), defaults.GetMaxNodeProvisionDuration())
	return &pb.NodeGroupAutoscalingOptionsResponse{NodeGroupAutoscalingOptions: options}, nil
}

var errNoOptions = providers.Errorf(providers.ErrUnsupported, "the group overrides no option")

// bothForms gives the override, or else the default in whichever form it came, in the forms of both generations.
func bothForms(override *providers.Duration, older *pb.KubeDuration, newer *durationpb.Duration) (*pb.KubeDuration, *durationpb.Duration) {
	fallback := time.Duration(older.GetDuration())
	if newer != nil {
		fallback = newer.AsDuration()
	}
	duration := time.Duration(ptr.Deref(override, providers.Duration(fallback)))
	return &pb.KubeDuration{Duration: int64(duration)}, durationpb.New(duration)
}
