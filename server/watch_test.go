package server_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	corev1 "k8s.io/api/core/v1"

	pb "github.com/outrigger-autoscaler/outrigger/proto/outrigger/v1"
	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

type watchStream struct {
	pb.ProviderService_WatchClient
	t *testing.T
}

func startWatch(t *testing.T, s *servertest.Server) watchStream {
	stream, err := pb.NewProviderServiceClient(s.Conn).Watch(t.Context())
	require.NoError(t, err)
	return watchStream{stream, t}
}

func (w watchStream) next() *pb.WatchResponse {
	message, err := w.Recv()
	require.NoError(w.t, err)
	return message
}

// news skips heartbeats.
func (w watchStream) news() *pb.WatchResponse {
	for range 100 {
		if message := w.next(); len(message.GetGroups())+len(message.GetRemoved()) > 0 {
			return message
		}
	}
	require.FailNow(w.t, "nothing changed")
	return nil
}

func resize(t *testing.T, s *servertest.Server, id string, from, to int32) error {
	_, err := pb.NewProviderServiceClient(s.Conn).Resize(t.Context(), &pb.ResizeRequest{Group: id, ExpectedSize: &from, TargetSize: &to})
	return err
}

func TestWatchSendsASnapshotAndThenOnlyChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		held := &memory{groups: []providers.Group{group("a", "m1"), group("b")}}
		s := servertest.Serve(t, groups.Backend{Name: "m", Provider: held})
		w := startWatch(t, s)
		require.Len(t, w.next().GetGroups(), 2)
		for start := time.Now(); time.Since(start) < 3*time.Minute; {
			before := time.Now()
			assert.Zero(t, proto.Size(w.next()), "listings that change nothing send nothing")
			assert.Equal(t, 2*time.Second, time.Since(before))
		}

		require.NoError(t, resize(t, s, "b", 0, 2))
		changed := w.news().GetGroups()
		require.Len(t, changed, 1)
		assert.EqualValues(t, 2, changed[0].GetTargetSize())

		require.NoError(t, w.Send(&pb.WatchRequest{}))
		assert.True(t, w.next().GetRequested())
		require.NoError(t, w.CloseSend())
		held.change(func() { held.groups = held.groups[1:] })
		assert.Equal(t, []string{"a"}, w.news().GetRemoved())
	})
}

func TestWatchFollowsTheNodesSpelling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, nodes := serveInCluster(t, group("g", "m1"))
		w := startWatch(t, s)
		assert.Empty(t, w.next().GetGroups()[0].GetMachines()[0].GetNodeName())
		start := time.Now()
		nodes.Add(liveNode("mem:///zone/M1", corev1.ConditionFalse))
		machine := w.news().GetGroups()[0].GetMachines()[0]
		assert.Equal(t, "mem:///zone/M1", machine.GetProviderId())
		assert.Equal(t, "n1", machine.GetNodeName())
		assert.LessOrEqual(t, time.Since(start), time.Second)
	})
}

func TestWatchSaysThatABackEndHasNeverBeenListed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		down := &memory{groups: []providers.Group{group("late")}, err: providers.ErrUnavailable}
		w := startWatch(t, servertest.Serve(t, backend("up", group("g")), groups.Backend{Name: "down", Provider: down}))
		assert.Contains(t, w.news().GetIncomplete(), "back end down has not been listed")
		down.change(func() { down.err = nil })
		message := w.news()
		assert.Empty(t, message.GetIncomplete())
		assert.Equal(t, "late", message.GetGroups()[0].GetId())
	})
}

func TestWatchDoesNotHoldUpShutdown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := servertest.Start(t, server.Options{Backends: []groups.Backend{backend("m")}})
		w := startWatch(t, s)
		w.next()
		start := time.Now()
		s.Shutdown()
		assert.Less(t, time.Since(start), 2*time.Second)
		_, err := w.Recv()
		servertest.RequireCode(t, codes.Unavailable, err)
		assert.ErrorContains(t, err, "shutting down")
	})
}

func TestResizeChecksTheExpectedSizeAgainstAFreshRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		held := &memory{groups: []providers.Group{group("g", "m1")}}
		s := servertest.Serve(t, groups.Backend{Name: "m", Provider: held})
		held.change(func() { held.groups[0].Target = 4 })
		require.Equal(t, 1, s.Target("g"))
		servertest.RequireCode(t, codes.Aborted, resize(t, s, "g", 1, 2))
		assert.Equal(t, 4, s.Target("g"))

		servertest.RequireCode(t, codes.FailedPrecondition, resize(t, s, "g", 4, 11))
		servertest.RequireCode(t, codes.FailedPrecondition, resize(t, s, "g", 4, 0))
		servertest.RequireCode(t, codes.InvalidArgument, resize(t, s, "g", 4, -1))
		servertest.RequireCode(t, codes.NotFound, resize(t, s, "other", 0, 1))
		_, err := pb.NewProviderServiceClient(s.Conn).Resize(t.Context(), &pb.ResizeRequest{Group: "g", ExpectedSize: new(int32(4))})
		servertest.RequireCode(t, codes.InvalidArgument, err)
		require.NoError(t, resize(t, s, "g", 4, 1))
		assert.Equal(t, 1, s.Target("g"))
	})
}
