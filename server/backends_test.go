package server_test

import (
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/test/bufconn"

	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

func TestIDClashAtStartIsAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		err := server.Run(t.Context(), server.Options{
			Backends: []groups.Backend{backend("east", group("g")), backend("west", group("g"))}, Listener: bufconn.Listen(1), Log: zap.NewNop(),
		})
		assert.ErrorContains(t, err, `east and west both have a group "g"; give one of them a prefix`)
	})
}

func TestLaterIDClashFreezesOnlyThatGroup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		west := &memory{groups: []providers.Group{group("other")}}
		s := servertest.Serve(t, backend("east", group("g", "m1")), groups.Backend{Name: "west", Provider: west})
		west.change(func() { west.groups = append(west.groups, group("g")) })
		s.Pass(time.Minute)
		assert.Equal(t, map[string][2]int{"g": {1, 1}, "other": {0, 10}}, s.Bounds())
		servertest.RequireCode(t, codes.FailedPrecondition, s.Increase("g", 1))
	})
}

func TestPrefixKeepsSameNamedGroupsApart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		west := backend("west", group("g", "m2"))
		west.Prefix = "west/"
		s := servertest.Serve(t, backend("east", group("g", "m1")), west)
		require.NoError(t, s.Increase("west/g", 1))
		s.Pass(time.Minute)
		assert.Equal(t, 1, s.Target("g"))
		assert.Equal(t, 2, s.Target("west/g"))
		assert.Equal(t, "g", s.Owner("mem://m1"))
		assert.Equal(t, "west/g", s.Owner("mem://m2"))
		assert.Equal(t, "west/g", s.Owner(s.Creating("west/g")[0]))
	})
}

func TestGPUCallsUseTheFirstConventionAndDeclaredTypes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := group("g")
		g.Declared.Labels = map[string]string{"example.com/gpu": "declared"}
		withGPUs := backend("gpus", g)
		withGPUs.GPUs = providers.GPUs{Label: "example.com/gpu", Types: []string{"known"}}
		s := servertest.Serve(t, backend("plain", group("p")), withGPUs)

		label, err := s.GPULabel(t.Context(), &pb.GPULabelRequest{})
		require.NoError(t, err)
		assert.Equal(t, "example.com/gpu", label.GetLabel())
		types, err := s.GetAvailableGPUTypes(t.Context(), &pb.GetAvailableGPUTypesRequest{})
		require.NoError(t, err)
		assert.Equal(t, []string{"declared", "known"}, slices.Sorted(maps.Keys(types.GetGpuTypes())))
	})
}
