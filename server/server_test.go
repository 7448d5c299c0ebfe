package server_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	reflectionpb "google.golang.org/grpc/reflection/grpc_reflection_v1"

	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

func TestHealthWaitsForTheFirstListing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		down := &memory{groups: []providers.Group{group("g")}, err: providers.ErrUnavailable}
		s := servertest.Serve(t, groups.Backend{Name: "m", Provider: down})
		health := func() healthpb.HealthCheckResponse_ServingStatus {
			reply, err := healthpb.NewHealthClient(s.Conn).Check(t.Context(), &healthpb.HealthCheckRequest{})
			require.NoError(t, err)
			return reply.GetStatus()
		}
		assert.Equal(t, healthpb.HealthCheckResponse_NOT_SERVING, health())
		_, err := s.NodeGroups(t.Context(), &pb.NodeGroupsRequest{})
		servertest.RequireCode(t, codes.Unavailable, err)

		down.change(func() { down.err = nil })
		s.Pass(5 * time.Second)
		assert.Equal(t, healthpb.HealthCheckResponse_SERVING, health())
	})
}

func TestReflectionDescribesEveryService(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := servertest.Serve(t, backend("m"))
		stream, err := reflectionpb.NewServerReflectionClient(s.Conn).ServerReflectionInfo(t.Context())
		require.NoError(t, err)
		for _, service := range []string{"clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider", "outrigger.v1.ProviderService", "grpc.health.v1.Health"} {
			require.NoError(t, stream.Send(&reflectionpb.ServerReflectionRequest{
				MessageRequest: &reflectionpb.ServerReflectionRequest_FileContainingSymbol{FileContainingSymbol: service},
			}))
			reply, err := stream.Recv()
			require.NoError(t, err)
			assert.NotEmpty(t, reply.GetFileDescriptorResponse().GetFileDescriptorProto(), service)
		}
	})
}

func TestWritesAreLoggedAndReadsAreNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := servertest.Serve(t, backend("m", group("g", "m1")))
		s.Logs.TakeAll()
		s.Bounds()
		s.Owner("mem://m1")
		s.Owner("k3s://n1")
		s.Instances("g")
		s.Template("g")
		s.Pass(time.Minute)
		assert.Empty(t, s.Logs.TakeAll())

		require.NoError(t, s.Increase("g", 2))
		logged := s.Logs.TakeAll()
		require.Len(t, logged, 1)
		assert.Subset(t, logged[0].ContextMap(), map[string]any{"grpc.method": "NodeGroupIncreaseSize", "grpc.code": "OK", "group": "g", "delta": int32(2)})
	})
}
