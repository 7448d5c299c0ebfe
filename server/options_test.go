package server_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

func olderDefaults() *pb.NodeGroupAutoscalingOptions {
	return &pb.NodeGroupAutoscalingOptions{
		ScaleDownUtilizationThreshold: 0.5, ScaleDownGpuUtilizationThreshold: 0.6, ZeroOrMaxNodeScaling: true, IgnoreDaemonSetsUtilization: true,
		ScaleDownUnneededTime: &pb.KubeDuration{Duration: int64(10 * time.Minute)},
		ScaleDownUnreadyTime:  &pb.KubeDuration{Duration: int64(20 * time.Minute)},
		MaxNodeProvisionTime:  &pb.KubeDuration{Duration: int64(15 * time.Minute)},
	}
}

func newerDefaults() *pb.NodeGroupAutoscalingOptions {
	return &pb.NodeGroupAutoscalingOptions{
		ScaleDownUtilizationThreshold: 0.5, ScaleDownGpuUtilizationThreshold: 0.6, ZeroOrMaxNodeScaling: true, IgnoreDaemonSetsUtilization: true,
		ScaleDownUnneededDuration: durationpb.New(10 * time.Minute),
		ScaleDownUnreadyDuration:  durationpb.New(20 * time.Minute),
		MaxNodeProvisionDuration:  durationpb.New(15 * time.Minute),
	}
}

// kubernetes/autoscaler 5935: overriding one option zeroed the others.
func TestOptionsKeepEveryDefaultThatIsNotOverridden(t *testing.T) {
	for generation, defaults := range map[string]*pb.NodeGroupAutoscalingOptions{"older": olderDefaults(), "newer": newerDefaults()} {
		t.Run(generation, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				threshold, zeros := group("threshold"), group("zeros")
				threshold.Declared.Options.ScaleDownUtilizationThreshold = new(providers.Fraction(0.25))
				zeros.Declared.Options = providers.Options{ScaleDownUnneededTime: new(providers.Duration(0)), ZeroOrMaxNodeScaling: new(providers.Switch(false))}
				s := servertest.Serve(t, backend("m", threshold, zeros))

				for id, override := range map[string]func(*pb.NodeGroupAutoscalingOptions){
					"threshold": func(o *pb.NodeGroupAutoscalingOptions) { o.ScaleDownUtilizationThreshold = 0.25 },
					"zeros": func(o *pb.NodeGroupAutoscalingOptions) {
						o.ScaleDownUnneededTime, o.ScaleDownUnneededDuration, o.ZeroOrMaxNodeScaling = &pb.KubeDuration{}, durationpb.New(0), false
					},
				} {
					want := olderDefaults()
					proto.Merge(want, newerDefaults())
					override(want)
					reply, err := s.NodeGroupGetOptions(t.Context(), &pb.NodeGroupAutoscalingOptionsRequest{Id: id, Defaults: defaults})
					require.NoError(t, err)
					assert.EqualExportedValues(t, want, reply.GetNodeGroupAutoscalingOptions(), id)
				}
			})
		})
	}
}

func TestGroupWithoutOverridesGetsNoOptionsReply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := servertest.Serve(t, backend("m", group("g")))
		for id, code := range map[string]codes.Code{"g": codes.Unimplemented, "other": codes.NotFound, "": codes.InvalidArgument} {
			_, err := s.NodeGroupGetOptions(t.Context(), &pb.NodeGroupAutoscalingOptionsRequest{Id: id, Defaults: newerDefaults()})
			servertest.RequireCode(t, code, err)
		}
	})
}
