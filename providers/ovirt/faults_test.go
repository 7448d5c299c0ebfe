package ovirt_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers/ovirt/ovirtsim"
)

func TestAPageIsNeverAnEmptyGroup(t *testing.T) {
	inSites(t, map[string]ovirtsim.Faults{
		"200": {Page: 200}, "302": {Page: 302}, "401": {Page: 401}, "404": {Page: 404}, "503": {Page: 503}, "a hang": {Hang: true},
	}, func(t *testing.T, e *site, faults ovirtsim.Faults) {
		vm, cluster := e.AddMembers(clusterName, workers, 1)[0], e.withCluster()
		cluster.Put(nodeOf(vm, vm.ProviderID()))
		s := e.serve()
		e.Inject(faults)
		s.Pass(settle)
		assert.Equal(t, []string{vm.ProviderID()}, s.Running(workers))
		assert.True(t, s.GroupStatus(workers).GetStale())
		assert.NotNil(t, cluster.Node(vm.Name))

		e.Inject(ovirtsim.Faults{})
		s.Pass(2 * settle)
		assert.NoError(t, s.Increase(workers, 1))
	})
}

func TestOnlyTheEnginesOwn404MeansGone(t *testing.T) {
	inSite(t, func(t *testing.T, e *site) {
		vm, cluster := e.AddMembers(clusterName, workers, 1)[0], e.withCluster()
		node := nodeOf(vm, vm.ProviderID())
		node.Status.Conditions = nil
		cluster.Put(node)
		s := e.serve()
		e.refuse(ovirtsim.GetVM, ovirtsim.Refusal{Status: http.StatusNotFound})
		e.Destroy(vm.ID)
		s.Pass(settle)
		require.NotNil(t, cluster.Node(vm.Name))

		e.Inject(ovirtsim.Faults{})
		s.Pass(settle)
		assert.Nil(t, cluster.Node(vm.Name))
		assert.Zero(t, s.Target(workers))
	})
}

func TestAnUnreadableDiskListStopsARemoval(t *testing.T) {
	inSites(t, map[string]int{"200": 200, "404": 404}, func(t *testing.T, e *site, status int) {
		s, vms := e.grown(1)
		e.AttachVolume(vms[0].ID)
		e.refuse(ovirtsim.ListDisks, ovirtsim.Refusal{Status: status})
		require.NoError(t, s.Delete(workers, vms[0].ID))
		s.Pass(settle)
		assert.Positive(t, e.Calls(ovirtsim.ListDisks))
		assert.Zero(t, e.Calls(ovirtsim.Remove))
	})
}

func TestLostRepliesLeaveNoTwinAndNoOrphan(t *testing.T) {
	inSite(t, func(t *testing.T, e *site) {
		e.AddAffinityGroup("spread")
		e.group().AffinityGroups = []string{"spread"}
		for _, op := range ovirtsim.Writes {
			e.LoseReplies(op, 2)
		}
		s, vms := e.grown(2)
		for _, vm := range vms {
			assert.Equal(t, 1, vm.Starts)
			assert.Equal(t, []string{"spread"}, vm.AffinityGroups)
			e.AttachVolume(vm.ID)
		}
		require.NoError(t, s.Delete(workers, s.Running(workers)...))
		s.Pass(settle)
		assert.Equal(t, 2, e.Created())
		assert.Empty(t, e.VMs())
		assert.Empty(t, s.Instances(workers))
		assert.Len(t, e.Disks(), 2)
		assert.Empty(t, e.LostVolumes())
	})
}

func TestAnIgnoredShutdownIsForcedAtTheDeadline(t *testing.T) {
	inSite(t, func(t *testing.T, e *site) {
		s, vms := e.grown(1)
		e.Inject(ovirtsim.Faults{IgnoreShutdown: true})
		require.NoError(t, s.Delete(workers, vms[0].ID))
		s.Pass(3*time.Minute - time.Second)
		require.Positive(t, e.Calls(ovirtsim.Shutdown))
		require.Zero(t, e.Calls(ovirtsim.Stop))
		s.Pass(20 * time.Second)
		assert.Empty(t, e.VMs())
	})
}

func TestRemovalFromEveryStatus(t *testing.T) {
	type outcome struct {
		status  string
		removed bool
	}
	cases := map[string]outcome{"no status": {"", true}}
	for _, status := range []string{"down", "powering_up", "migrating", "paused", "suspended", "not_responding", "unassigned"} {
		cases[status] = outcome{status, true}
	}
	for _, status := range []string{"unknown", "image_locked", "saving_state"} {
		cases[status] = outcome{status, false}
	}
	inSites(t, cases, func(t *testing.T, e *site, c outcome) {
		vm, cluster := e.AddMembers(clusterName, workers, 1)[0], e.withCluster()
		cluster.Put(nodeOf(vm, vm.ProviderID()))
		e.Edit(vm.ID, func(vm *ovirtsim.VM) { vm.Status = c.status })
		s := e.serve()
		s.Pass(settle)
		require.Equal(t, 1, s.Target(workers))
		require.Zero(t, e.Calls(ovirtsim.Writes...), "whoever stopped it had a reason")

		require.NoError(t, s.Delete(workers, vm.ID))
		s.Pass(settle)
		require.Equal(t, c.removed, len(e.VMs()) == 0)
		require.Equal(t, c.removed, cluster.Node(vm.Name) == nil)
		e.Edit(vm.ID, func(vm *ovirtsim.VM) { vm.Status = "down" })
		s.Pass(settle)
		assert.Empty(t, e.VMs())
		assert.Nil(t, cluster.Node(vm.Name))
	})
}

func TestAVMIsRemovedWhileItIsCloned(t *testing.T) {
	inSite(t, func(t *testing.T, e *site) {
		s := e.serve()
		require.NoError(t, s.Increase(workers, 1))
		require.NoError(t, s.Delete(workers, e.VMs()[0].ID))
		s.Pass(settle)
		assert.Len(t, e.Removed(), 1)
		assert.Zero(t, e.Calls(ovirtsim.Start))
		assert.Empty(t, e.Disks())
	})
}

func TestAPollCostsTheSameWhateverTheEngineHolds(t *testing.T) {
	calls := map[int]int{}
	inSites(t, map[string]int{"few": 1, "many": 100}, func(_ *testing.T, e *site, count int) {
		e.AddMembers(clusterName, workers, count)
		e.AddMembers("staging", workers, count)
		e.serve().Pass(settle)
		calls[count] = e.Calls()
	})
	assert.Equal(t, calls[1], calls[100])
}

func TestClonesAreBoundedByParallelism(t *testing.T) {
	inSite(t, func(t *testing.T, e *site) {
		s := e.serve()
		require.NoError(t, s.Increase(workers, 20))
		require.NoError(t, s.Decrease(workers, -2))
		most := 0
		for range 3 * time.Minute / time.Second {
			locked := 0
			for _, vm := range e.VMs() {
				if vm.Status == "image_locked" {
					locked++
				}
			}
			most = max(most, locked)
			require.Equal(t, 18, s.Target(workers))
			s.Pass(time.Second)
		}
		assert.Equal(t, 5, most)
		assert.Len(t, s.Running(workers), 18)
	})
}
