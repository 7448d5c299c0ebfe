package fleet_test

import (
	"context"
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/fleet"
	"github.com/outrigger-autoscaler/outrigger/providers/fleet/fleettest"
)

const (
	pool      = "pool"
	machineID = "00112233-4455-6677-8899-aabbccddeeff"
	otherID   = "99999999-4455-6677-8899-aabbccddeeff"
)

// instant is a fleet whose machines are made, and destroyed, in one step.
type instant struct {
	mu      sync.Mutex
	members map[string]fleet.Member
}

func (f *instant) Pools(context.Context, []string, map[string]bool) ([]fleet.Pool, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return []fleet.Pool{{Group: providers.Group{Name: pool, Max: 9}, Scheme: "test://", Members: slices.Collect(maps.Values(f.members))}}, nil
}

func (f *instant) Start(_ context.Context, _ string, m fleet.Member) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if m.Phase == fleet.Absent {
		f.members[m.ID] = fleet.Member{ID: m.ID, Phase: fleet.Preparing, Goal: fleet.Starting}
	}
	return nil
}

func (f *instant) Stop(_ context.Context, _ string, m fleet.Member, _ bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.members, m.ID)
	return nil
}

func (f *instant) Gone(_ context.Context, _, id string) (bool, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.members[id].ID == "", nil
}

// process is one adapter, driven as the server drives it.
type process struct {
	*fleet.Adapter
	t *testing.T
}

func start(t *testing.T, f fleet.Fleet, cluster providers.Cluster) process {
	adapter := fleet.New(f, fleet.Options{Name: "test", Pools: []string{pool}, Cluster: cluster})
	t.Cleanup(func() { _ = adapter.Close() })
	return process{adapter, t}
}

func (p process) read() providers.Group {
	synctest.Wait()
	groups, err := p.Groups(p.t.Context())
	require.NoError(p.t, err)
	return groups[0]
}

func (p process) settle() providers.Group {
	p.read()
	require.NoError(p.t, p.Settle(p.t.Context(), pool))
	return p.read()
}

func node(name, systemUUID, providerID string) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.NodeSpec{ProviderID: providerID},
		Status: corev1.NodeStatus{NodeInfo: corev1.NodeSystemInfo{SystemUUID: systemUUID}},
	}
}

func withMachine() *instant {
	return &instant{members: map[string]fleet.Member{machineID: {ID: machineID, UUID: machineID, NodeName: "vm", Phase: fleet.On, Goal: fleet.Running}}}
}

func TestAProviderIDIsFilledInOnlyWhereTheMatchIsCertain(t *testing.T) {
	for name, c := range map[string]struct {
		nodes   []*corev1.Node
		named   bool
		doubted bool
	}{
		"the same UUID":           {nodes: []*corev1.Node{node("n", "00112233-4455-6677-8899-AABBCCDDEEFF", "")}, named: true},
		"swapped fields":          {nodes: []*corev1.Node{node("n", "33221100-5544-7766-8899-aabbccddeeff", "")}, named: true},
		"reversed bytes":          {nodes: []*corev1.Node{node("n", "ffeeddcc-bbaa-9988-7766-554433221100", "")}, named: true},
		"the name and no UUID":    {nodes: []*corev1.Node{node("vm", "", "")}, named: true},
		"the name, another UUID":  {nodes: []*corev1.Node{node("vm", otherID, "")}, doubted: true},
		"two Nodes with its UUID": {nodes: []*corev1.Node{node("n", machineID, ""), node("o", machineID, "")}, doubted: true},
		"another machine's Node":  {nodes: []*corev1.Node{node("vm", "", "test://"+otherID)}},
		"a stranger":              {nodes: []*corev1.Node{node("n", otherID, "")}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				cluster := &fleettest.Cluster{}
				for _, n := range c.nodes {
					cluster.Put(n)
				}
				p := start(t, withMachine(), cluster)
				assert.Equal(t, c.doubted, len(p.settle().Warnings) > 0)
				assert.Equal(t, c.named, cluster.Node(c.nodes[0].Name).Spec.ProviderID == "test://"+machineID)

				assert.Equal(t, c.doubted, p.Remove(t.Context(), pool, []string{machineID}) != nil)
				p.settle()
				assert.Equal(t, c.named, cluster.Node(c.nodes[0].Name) == nil)
			})
		})
	}
}

func TestAReadyNodeOutweighsAMachineThatCannotBeFound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, cluster, ready := withMachine(), &fleettest.Cluster{}, node("vm", machineID, machineID)
		ready.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		cluster.Put(ready)
		p := start(t, f, cluster)
		p.settle()
		clear(f.members)
		assert.Equal(t, 1, p.settle().Target)
		assert.NotNil(t, cluster.Node("vm"))
	})
}

func TestAStaleReadingNeitherRaisesTheDeadNorOverwritesAWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, cluster := &instant{members: map[string]fleet.Member{}}, &fleettest.Cluster{}
		slow, quick := start(t, f, cluster), start(t, f, cluster)
		slow.read()
		quick.read()
		require.NoError(t, quick.Resize(t.Context(), pool, 0, 1))
		require.ErrorIs(t, slow.Resize(t.Context(), pool, 0, 1), providers.ErrConflict)

		slow.read()
		require.NoError(t, quick.Remove(t.Context(), pool, []string{quick.read().Machines[0].ID}))
		require.Empty(t, quick.settle().Machines)
		for range 2 {
			require.NoError(t, slow.Settle(t.Context(), pool))
		}
		assert.Empty(t, slow.settle().Machines)
	})
}

func TestTheRecordIsAStoredFormat(t *testing.T) {
	for text, target := range map[string]int{
		`{"queued":2,"machines":{"` + otherID + `":{"goal":"starting"},"` + machineID + `":{"goal":"stopping"}}}`: 3,
		`{"queued":-1}`: -1, `{"machines":null}`: -1, `<html>`: -1,
	} {
		synctest.Test(t, func(t *testing.T) {
			cluster := &fleettest.Cluster{}
			require.NoError(t, cluster.Save(t.Context(), "test/"+pool, providers.Record{Text: text}))
			if group := start(t, withMachine(), cluster).read(); target < 0 {
				assert.ErrorContains(t, group.Err, "cannot be read")
				assert.False(t, group.Unsettled)
			} else {
				assert.Equal(t, target, group.Target)
			}
		})
	}
}
