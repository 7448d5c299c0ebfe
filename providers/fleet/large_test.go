package fleet_test

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/fleet"
	"github.com/outrigger-autoscaler/outrigger/providers/fleet/fleettest"
)

type countedCluster struct {
	fleettest.Cluster
	saves atomic.Int32
}

func (c *countedCluster) Save(ctx context.Context, key string, record providers.Record) error {
	c.saves.Add(1)
	time.Sleep(10 * time.Millisecond) // were it instant, what shares a write would depend on the order of goroutines
	return c.Cluster.Save(ctx, key, record)
}

// distant takes time to confirm each machine's end, so that those come a few at a time.
type distant struct{ *instant }

func (d distant) Gone(ctx context.Context, pool, id string) (bool, error) {
	time.Sleep(50 * time.Millisecond)
	return d.instant.Gone(ctx, pool, id)
}

func TestEmptyingALargerPoolTakesNoMoreWrites(t *testing.T) {
	for _, size := range []int{100, 1000} {
		synctest.Test(t, func(t *testing.T) {
			f, cluster := &instant{members: map[string]fleet.Member{}}, &countedCluster{}
			for range size {
				id := uuid.NewString()
				f.members[id] = fleet.Member{ID: id, Phase: fleet.On, Goal: fleet.Running}
			}
			p := start(t, distant{f}, cluster)
			p.read()
			require.NoError(t, p.Remove(t.Context(), pool, slices.Collect(maps.Keys(f.members))))
			p.settle()
			time.Sleep(time.Minute)
			assert.Empty(t, p.read().Machines)
			// There are 11 beats. The first change of each may have a write to itself.
			assert.Less(t, cluster.saves.Load(), int32(60))
		})
	}
}

// twoPools has one machine in each, and both would call their Node vm.
type twoPools struct{ fleet.Fleet }

func (twoPools) Pools(_ context.Context, names []string, _ map[string]bool) (pools []fleet.Pool, _ error) {
	for _, name := range names {
		pools = append(pools, fleet.Pool{Group: providers.Group{Name: name}, Scheme: "test://", Members: []fleet.Member{{ID: name, NodeName: "vm", Phase: fleet.On}}})
	}
	return pools, nil
}

func TestTheReadOfOnePoolKnowsItsRivalsAndFollowsTheNodes(t *testing.T) {
	cluster := &fleettest.Cluster{}
	adapter := fleet.New(twoPools{}, fleet.Options{Pools: []string{"a", "b"}, Cluster: cluster})
	_, err := adapter.Groups(t.Context())
	require.NoError(t, err)
	expect := func(nodeName string, warnings int) {
		t.Helper()
		groups, err := adapter.Groups(t.Context(), "a")
		require.NoError(t, err)
		assert.Equal(t, nodeName, groups[0].Machines[0].NodeName)
		assert.Len(t, groups[0].Warnings, warnings)
	}
	cluster.Put(node("vm", "", ""))
	expect("", 1)
	cluster.Put(node("vm", "", "b"))
	expect("", 0)
	cluster.Put(node("vm", "", "test://a"))
	expect("vm", 0)
	require.NoError(t, cluster.DeleteNode(t.Context(), cluster.Node("vm")))
	expect("", 0)
}
