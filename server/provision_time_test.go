package server_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

// The stock autoscaler takes zero at its word, and deletes each machine before it boots.
func TestAProvisionTimeOfZeroKeepsTheDefault(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := group("g")
		g.Declared.Options = providers.Options{MaxNodeProvisionTime: new(providers.Duration(0)), ScaleDownUnneededTime: new(providers.Duration(0))}
		s := servertest.Serve(t, backend("m", g))

		reply, err := s.NodeGroupGetOptions(t.Context(), &pb.NodeGroupAutoscalingOptionsRequest{Id: "g", Defaults: newerDefaults()})
		require.NoError(t, err)
		assert.Equal(t, 15*time.Minute, reply.GetNodeGroupAutoscalingOptions().GetMaxNodeProvisionDuration().AsDuration())
		assert.Zero(t, reply.GetNodeGroupAutoscalingOptions().GetScaleDownUnneededDuration().AsDuration())
		listed, err := s.NodeGroups(t.Context(), &pb.NodeGroupsRequest{})
		require.NoError(t, err)
		assert.Contains(t, listed.GetNodeGroups()[0].GetDebug(), "maxNodeProvisionTime")
	})
}
