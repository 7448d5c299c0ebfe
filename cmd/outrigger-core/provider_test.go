package main

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/outrigger-autoscaler/outrigger/core/remote"
	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

// infrastructure has one group, whose resizes take delay and then end with resizeErr, having taken effect.
type infrastructure struct {
	mu                 sync.Mutex
	group              providers.Group
	delay              time.Duration
	readErr, resizeErr error
	resizes            int
}

func (i *infrastructure) change(change func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	change()
}

func (i *infrastructure) Groups(context.Context, ...string) (read []providers.Group, err error) {
	i.change(func() { read, err = []providers.Group{i.group}, i.readErr })
	return read, err
}

func (i *infrastructure) Resize(_ context.Context, _ string, _, to int) error {
	time.Sleep(i.delay)
	i.change(func() { i.group.Target, i.resizes = to, i.resizes+1 })
	return i.resizeErr
}

func (i *infrastructure) Remove(_ context.Context, _ string, ids []string) error {
	i.change(func() {
		i.group.Target -= len(ids)
		i.group.Machines = slices.DeleteFunc(slices.Clone(i.group.Machines), func(m providers.Machine) bool { return slices.Contains(ids, m.ID) })
	})
	return nil
}

func (*infrastructure) Settle(context.Context, string) error { return nil }

// serve puts the real server between the infrastructure and the core's client.
func (i *infrastructure) serve(t *testing.T) (remote.Provider, *servertest.Server) {
	i.group = providers.Group{
		Name: "g", Max: 10, Target: 1, Machines: []providers.Machine{{ID: "m1", ProviderID: "mem://m1", State: providers.Running}},
		Shapes:   []providers.Shape{{Capacity: corev1.ResourceList{"cpu": resource.MustParse("4"), "memory": resource.MustParse("16Gi")}}},
		Declared: providers.Declared{PricePerHour: new(providers.Price(0.5)), Options: providers.Options{ScaleDownUnneededTime: new(providers.Duration(0))}},
	}
	server := servertest.Serve(t, groups.Backend{Name: "m", Provider: i, GPUs: providers.GPUs{Label: "gpu"}})
	// Each call is handed to the test server's connection, so the client's own is never opened.
	provider, err := remote.Dial(remote.Config{Address: "127.0.0.1:1"}, zap.NewNop(),
		grpc.WithUnaryInterceptor(func(ctx context.Context, method string, request, reply any, _ *grpc.ClientConn, _ grpc.UnaryInvoker, options ...grpc.CallOption) error {
			return server.Conn.Invoke(ctx, method, request, reply, options...)
		}),
		grpc.WithStreamInterceptor(func(ctx context.Context, stream *grpc.StreamDesc, _ *grpc.ClientConn, method string, _ grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
			return server.Conn.NewStream(ctx, stream, method, options...)
		}))
	require.NoError(t, err)
	go provider.Run(t.Context(), func() {})
	synctest.Wait()
	return provider, server
}

func TestWatchedWritesShowBeforeTheyReturn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		i := &infrastructure{}
		provider, _ := i.serve(t)
		first := provider.State()
		assert.Equal(t, "gpu", first.GPULabel)
		assert.Equal(t, new(0.5), first.Groups[0].PricePerHour)
		assert.Equal(t, remote.Options{UnneededTime: new(time.Duration(0))}, first.Groups[0].Options)
		assert.Equal(t, "4", first.Groups[0].Template.Status.Capacity.Cpu().String())
		pass(5 * time.Minute)
		assert.Same(t, first, provider.State())

		i.change(func() { i.group.Target = 2 })
		require.ErrorIs(t, provider.Resize(t.Context(), "g", 1, 3), remote.ErrChanged)
		for size := 2; size < 10; size++ {
			require.Equal(t, size, provider.State().Groups[0].Target)
			require.NoError(t, provider.Resize(t.Context(), "g", size, size+1))
		}
		require.ErrorContains(t, provider.Resize(t.Context(), "g", 10, 11), "maximum")
		require.NoError(t, provider.Delete(t.Context(), "g", []remote.Victim{{ProviderID: "mem://m1", Node: &corev1.Node{}}}))
		group := provider.State().Groups[0]
		assert.Equal(t, 9, group.Target)
		assert.NotContains(t, group.Machines, remote.Machine{ProviderID: "mem://m1"})
		assert.Same(t, first.Groups[0].Template, group.Template)
	})
}

func TestALostReplyIsInDoubtUntilAReadingSettlesIt(t *testing.T) {
	for _, i := range []*infrastructure{{delay: 9 * time.Second}, {resizeErr: providers.ErrUnavailable}} {
		synctest.Test(t, func(t *testing.T) {
			provider, _ := i.serve(t)
			require.Error(t, provider.Resize(t.Context(), "g", 1, 4))
			assert.Equal(t, 3, provider.State().Groups[0].Doubt)
			assert.NotEmpty(t, provider.State().Groups[0].Frozen)
			for range 60 {
				pass(100 * time.Millisecond)
				group := provider.State().Groups[0]
				require.Equal(t, 4, group.Target+group.Doubt)
			}
			assert.Empty(t, provider.State().Groups[0].Frozen)
			i.change(func() { assert.Equal(t, 1, i.resizes) })
		})
	}
}

func TestAFailureThatTheStockAutoscalerNoLongerSeesCanBeReleased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		i := &infrastructure{}
		provider, server := i.serve(t)
		i.change(func() {
			i.group.Min, i.group.Target, i.group.Failure = 2, 2, &providers.Failure{Code: "Full", OutOfCapacity: true}
		})
		pass(2 * time.Minute)
		require.Empty(t, server.Failed("g"))
		slot := provider.State().Groups[0].Machines[1]
		assert.Equal(t, &remote.Failure{Code: "Full"}, slot.Failure)

		i.change(func() { i.group.Min = 0 })
		require.NoError(t, provider.Delete(t.Context(), "g", []remote.Victim{{ProviderID: slot.ProviderID, Reason: remote.CreateError}}))
		assert.Equal(t, 1, provider.State().Groups[0].Target)
	})
}

func TestAFailingBackEndOrServerFreezesItsGroups(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		i := &infrastructure{}
		provider, server := i.serve(t)
		i.change(func() { i.readErr = providers.Errorf(providers.ErrUnavailable, "throttled \xff") })
		pass(30 * time.Second)
		assert.Contains(t, provider.State().Groups[0].Frozen, "throttled")
		i.change(func() { i.readErr = nil })
		pass(time.Second)
		assert.Empty(t, provider.State().Groups[0].Frozen)

		server.Shutdown()
		synctest.Wait()
		assert.Contains(t, provider.State().Groups[0].Frozen, "shutting down")
		assert.Equal(t, 1, provider.State().Groups[0].Target)
	})
}
