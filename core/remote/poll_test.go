package remote_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/outrigger-autoscaler/outrigger/core/remote"
)

func TestPollingReadsBothGenerations(t *testing.T) {
	for _, older := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			s := &stock{older: older, groups: []*stockGroup{newGroup("g", "m1", "sold-out")}}
			provider := s.start(t)
			state := provider.State()
			require.Len(t, state.Groups, 1)
			group := *state.Groups[0]
			assert.Equal(t, "4", group.Template.Status.Capacity.Cpu().String())
			assert.Equal(t, "example.com/gpu", state.GPULabel)
			assert.Equal(t, remote.Group{
				ID: "g", Max: 10, Target: 2, Template: group.Template, PricePerHour: new(0.25),
				Machines: []remote.Machine{{ProviderID: "m1"}, {ProviderID: "sold-out", Failure: &remote.Failure{Code: "Full"}}},
				Options:  remote.Options{UtilizationThreshold: new(0.5), IgnoreDaemonSetsUtilization: new(false), UnneededTime: new(time.Minute)},
			}, group)

			pass(9 * time.Minute)
			assert.Same(t, state, provider.State())
			s.change(func() {
				assert.Equal(t, 2, s.calls["NodeGroupTemplateNodeInfo"])
				assert.Zero(t, s.calls["NodeGroupForNode"])
			})
		})
	}
}

func TestOptionalCallsMayBeLeftOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &stock{groups: []*stockGroup{newGroup("g")}, before: map[string]error{
			"NodeGroupTemplateNodeInfo": status.Error(codes.Unimplemented, ""),
			"NodeGroupGetOptions":       errors.New("GetOptions not implemented"),
			"PricingNodePrice":          errors.New("no prices"),
		}}
		assert.Equal(t, []*remote.Group{{ID: "g", Max: 10}}, s.start(t).State().Groups)
	})
}

func TestPolledWritesShowAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &stock{groups: []*stockGroup{newGroup("g", "m1", "m2", "m3")}}
		provider := s.start(t)
		s.change(func() { s.groups[0].target = 4 })
		require.ErrorIs(t, provider.Resize(t.Context(), "g", 3, 5), remote.ErrChanged)
		assert.Equal(t, 4, provider.State().Groups[0].Target)
		require.NoError(t, provider.Resize(t.Context(), "g", 4, 6))
		assert.Equal(t, 6, provider.State().Groups[0].Target)
		require.NoError(t, provider.Resize(t.Context(), "g", 6, 3))

		require.NoError(t, provider.Delete(t.Context(), "g", []remote.Victim{
			{ProviderID: "m1", Node: &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n1"}}}, {ProviderID: "m2", Reason: remote.CreateError},
		}))
		group := provider.State().Groups[0]
		assert.Equal(t, 1, group.Target)
		assert.Empty(t, group.Frozen)
		assert.Equal(t, []remote.Machine{{ProviderID: "m1", Deleting: true}, {ProviderID: "m2", Deleting: true}, {ProviderID: "m3"}}, group.Machines)
		s.change(func() {
			assert.Equal(t, "n1", s.deleted[0].GetName())
			assert.Empty(t, s.deleted[0].GetAnnotations())
			assert.Equal(t, map[string]string{"k8s.io/cluster-autoscaler/fake-node-reason": "create-error"}, s.deleted[1].GetAnnotations())
		})
	})
}

func TestAPolledWriteThatDoesNotShowIsInDoubt(t *testing.T) {
	lost := map[string]error{"NodeGroupIncreaseSize": status.Error(codes.Unavailable, "reset")}
	lagging := newGroup("g")
	lagging.lagging = true
	for name, test := range map[string]struct {
		provider *stock
		settles  time.Duration
		target   int
	}{
		"reply lost":   {&stock{groups: []*stockGroup{newGroup("g")}, after: lost}, time.Second, 3},
		"request lost": {&stock{groups: []*stockGroup{newGroup("g")}, before: lost}, 75 * time.Second, 0},
		"cached reads": {&stock{groups: []*stockGroup{lagging}}, 75 * time.Second, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			provider := test.provider.start(t)
			assert.Equal(t, name == "cached reads", provider.Resize(t.Context(), "g", 0, 3) == nil, name)
			pass(test.settles - time.Millisecond)
			assert.Equal(t, 3, provider.State().Groups[0].Doubt, name)
			require.ErrorIs(t, provider.Resize(t.Context(), "g", 0, 3), remote.ErrChanged, name)
			pass(time.Millisecond)
			group := provider.State().Groups[0]
			assert.Equal(t, test.target, group.Target+group.Doubt, name)
			assert.Empty(t, group.Frozen, name)
			test.provider.change(func() { assert.Equal(t, 1, test.provider.calls["NodeGroupIncreaseSize"], name) })
		})
	}
}

func TestARefusalLeavesNoDoubt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &stock{groups: []*stockGroup{newGroup("g")}, before: map[string]error{"NodeGroupIncreaseSize": status.Error(codes.FailedPrecondition, "quota")}}
		provider := s.start(t)
		state := provider.State()
		require.ErrorContains(t, provider.Resize(t.Context(), "g", 0, 3), "quota")
		assert.Same(t, state, provider.State())
	})
}

func TestAnOutageFreezesGroupsAndKeepsThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		down := map[string]error{"NodeGroups": errors.New("throttled")}
		s := &stock{groups: []*stockGroup{newGroup("g", "m1")}, before: down}
		provider := s.start(t)
		assert.False(t, provider.State().Known)
		for range 2 {
			s.change(func() { s.before = nil })
			pass(5 * time.Second)
			require.NoError(t, provider.State().Err)
			assert.Empty(t, provider.State().Groups[0].Frozen)

			s.change(func() { s.before = down })
			pass(5 * time.Second)
			require.ErrorContains(t, provider.State().Err, "throttled")
			assert.Contains(t, provider.State().Groups[0].Frozen, "throttled")
			assert.Equal(t, 1, provider.State().Groups[0].Target)
		}
	})
}

func TestAGroupThatWasNeverReadIsUnknownAndNotEmpty(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &stock{groups: []*stockGroup{newGroup("bad", "m1"), newGroup("good")}}
		s.groups[0].err = errors.New("throttled")
		provider := s.start(t)
		require.ErrorContains(t, provider.State().Err, `the size of group "bad" is not known`)
		require.Len(t, provider.State().Groups, 1)
		require.NoError(t, provider.Resize(t.Context(), "good", 0, 1))

		s.change(func() { s.groups[0].err = nil })
		pass(5 * time.Second)
		require.NoError(t, provider.State().Err)
		assert.Equal(t, 1, provider.State().Groups[0].Target)
	})
}
