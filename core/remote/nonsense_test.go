package remote_test

import (
	"errors"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"

	outriggerpb "github.com/outrigger-autoscaler/outrigger/proto/outrigger/v1"
)

func TestNonsenseFreezesOnlyItsGroup(t *testing.T) {
	for reason, spoil := range map[string]func(*stock, *stockGroup){
		"a target of -1":                    func(_ *stock, g *stockGroup) { g.target = -1 },
		"a target of 100001":                func(_ *stock, g *stockGroup) { g.target = 100_001 },
		"a minimum of -1":                   func(_ *stock, g *stockGroup) { g.min = -1 },
		"minimum of 11 and a maximum of 10": func(_ *stock, g *stockGroup) { g.min = 11 },
		"a price of NaN":                    func(_ *stock, g *stockGroup) { g.price = math.NaN() },
		"template cannot be used":           func(_ *stock, g *stockGroup) { g.template = []byte{0xff} },
		"cannot be read: no such group":     func(_ *stock, g *stockGroup) { g.err = errors.New("no such group") },
		"two groups with this id":           func(s *stock, g *stockGroup) { s.groups = append(s.groups, g) },
		`twice, in groups "bad" and "twin"`: func(s *stock, _ *stockGroup) { s.groups = append(s.groups, newGroup("twin", "cloud:////0")) },
	} {
		synctest.Test(t, func(t *testing.T) {
			s := &stock{groups: []*stockGroup{newGroup("bad", "cloud:///bad/0"), newGroup("good", "cloud:///good/1", "cloud:///good/2"), newGroup("other", "cloud:///other/1")}}
			provider := s.start(t)
			before := provider.State()
			s.change(func() { spoil(s, s.groups[0]) })
			pass(6 * time.Minute)

			after := provider.State()
			require.NoError(t, after.Err, reason)
			bad := after.Groups[0]
			assert.Contains(t, bad.Frozen, reason)
			assert.Equal(t, 1, bad.Target, reason)
			assert.True(t, 0 <= bad.Min && bad.Min <= bad.Max, reason)
			assert.Equal(t, before.Groups[0].Machines, bad.Machines, reason)
			assert.Same(t, before.Groups[0].Template, bad.Template, reason)
			assert.Same(t, before.Groups[1], after.Groups[1], reason)
			assert.Empty(t, after.Groups[1].Frozen, reason)
			pass(time.Minute)
			assert.Same(t, after, provider.State(), reason)
		})
	}
}

func TestASuddenEmptyListIsNotBelievedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &stock{groups: []*stockGroup{newGroup("g", "m1")}}
		provider := s.start(t)
		s.change(func() { s.groups = nil })
		pass(9 * time.Minute)
		require.Error(t, provider.State().Err)
		assert.Contains(t, provider.State().Groups[0].Frozen, "suddenly lists no groups")
		pass(2 * time.Minute)
		assert.NoError(t, provider.State().Err)
		assert.Empty(t, provider.State().Groups)
	})
}

// script sends what it is given to whoever is watching, and is otherwise silent.
type script struct {
	outriggerpb.UnimplementedProviderServiceServer
	messages chan *outriggerpb.WatchResponse
}

func (s script) Watch(stream outriggerpb.ProviderService_WatchServer) error {
	for {
		select {
		case message := <-s.messages:
			_ = stream.Send(message)
		case <-stream.Context().Done():
			return nil
		}
	}
}

func TestASilentStreamAndAnIncompleteSnapshotLoseNoGroup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := script{messages: make(chan *outriggerpb.WatchResponse)}
		provider := follow(t, func(server *grpc.Server) { outriggerpb.RegisterProviderServiceServer(server, s) })
		send := func(message *outriggerpb.WatchResponse) {
			s.messages <- message
			synctest.Wait()
		}
		a, b := &outriggerpb.GroupState{Id: "a", MaxSize: 5, TargetSize: 2}, &outriggerpb.GroupState{Id: "b"}
		send(&outriggerpb.WatchResponse{Incomplete: "not listed yet"})
		assert.False(t, provider.State().Known)
		send(&outriggerpb.WatchResponse{Groups: []*outriggerpb.GroupState{a, b}})
		require.NoError(t, provider.State().Err)

		pass(6 * time.Second)
		assert.Contains(t, provider.State().Groups[1].Frozen, "silent for 6s")
		send(&outriggerpb.WatchResponse{Groups: []*outriggerpb.GroupState{b}, Incomplete: "not listed yet"})
		state := provider.State()
		require.Error(t, state.Err)
		assert.Equal(t, "not listed yet", state.Groups[0].Frozen)
		assert.Equal(t, 2, state.Groups[0].Target)
		assert.Empty(t, state.Groups[1].Frozen)

		send(&outriggerpb.WatchResponse{})
		assert.Equal(t, state.Groups[1:], provider.State().Groups)
	})
}

func TestAStreamedProvisionTimeOfZeroIsNotSet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := script{messages: make(chan *outriggerpb.WatchResponse)}
		provider := follow(t, func(server *grpc.Server) { outriggerpb.RegisterProviderServiceServer(server, s) })
		s.messages <- &outriggerpb.WatchResponse{Groups: []*outriggerpb.GroupState{{Id: "g", Options: &outriggerpb.GroupOptions{MaxNodeProvisionTime: durationpb.New(0)}}}}
		synctest.Wait()
		assert.Nil(t, provider.State().Groups[0].Options.ProvisionTime)
		assert.Empty(t, provider.State().Groups[0].Frozen)
	})
}
