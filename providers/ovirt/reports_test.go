package ovirt_test

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/outrigger-autoscaler/outrigger/providers/ovirt"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt/ovirtsim"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

// Field report: no node info for a group of min 1, max 3 and size 1, whose Node does not map to it.
func TestAGroupWhoseNodeDoesNotMapHasATemplateAndGrows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newSite(t, ovirt.GroupConfig{Name: workers, Min: 1, Max: 3}, ovirt.GroupConfig{Name: "other", Max: 3})
		e.AddMembers(clusterName, workers, 1)
		others := e.AddMembers(clusterName, "other", 2)
		s := e.serve()
		require.Empty(t, s.Owner(""))

		capacity := s.Template(workers).Status.Capacity // what core and memory limits are counted in
		assert.EqualValues(t, 2, capacity.Cpu().Value())
		assert.InEpsilon(t, 8<<30, capacity.Memory().Value(), 0.1)
		assert.InEpsilon(t, 40<<30, capacity.StorageEphemeral().Value(), 0.1)
		require.NoError(t, s.Increase(workers, 2))
		s.Pass(settle)
		assert.Len(t, s.Running(workers), 3)
		assert.ElementsMatch(t, others, e.Members(clusterName, "other"))
	})
}

// Field report: machines known as a bare UUID while their Nodes say ovirt://UUID; min 3, max 6.
func TestABareUUIDAndAProviderIDAreOneMachine(t *testing.T) {
	inSites(t, map[string]func(ovirtsim.VM) string{
		"with the scheme": ovirtsim.VM.ProviderID,
		"bare":            func(vm ovirtsim.VM) string { return vm.ID },
		"upper case":      func(vm ovirtsim.VM) string { return "ovirt://" + strings.ToUpper(vm.ID) },
	}, func(t *testing.T, e *site, spell func(ovirtsim.VM) string) {
		e.group().Min, e.group().Max = 3, 6
		e.AddMembers(clusterName, workers, 3)
		cluster, s := e.withCluster(), e.serve()
		for _, size := range []int{5, 6} {
			require.NoError(t, s.Increase(workers, int32(size-s.Target(workers))))
			s.Pass(settle)
			var spelled []string
			for _, vm := range e.VMs() {
				cluster.Put(nodeOf(vm, spell(vm)))
				spelled = append(spelled, spell(vm))
				require.Equal(t, workers, s.Owner(spell(vm)))
			}
			s.Pass(20 * time.Minute)
			require.Len(t, spelled, size)
			require.ElementsMatch(t, spelled, s.Running(workers))
			servertest.RequireCode(t, codes.FailedPrecondition, s.DeleteMadeUp(workers, "unregistered", e.VMs()[0].ID))
		}
		assert.Equal(t, 3, e.Created())
		assert.Zero(t, e.Calls(ovirtsim.Shutdown, ovirtsim.Stop, ovirtsim.Remove))
	})
}

// Field report: a CSI volume destroyed with its VM.
func TestAVolumeOutlivesItsVM(t *testing.T) {
	inSites(t, map[string]bool{"thin": false, "cloned": true}, func(t *testing.T, e *site, cloned bool) {
		e.group().CloneDisks = cloned
		s, vms := e.grown(1)
		require.Equal(t, cloned, vms[0].Cloned)
		e.AttachVolume(vms[0].ID)
		e.AttachDisk(ovirtsim.Disk{VM: vms[0].ID, Alias: "node_Disk2"})
		e.AttachDisk(ovirtsim.Disk{VM: vms[0].ID, Alias: "rescue", Bootable: true})

		e.refuse(ovirtsim.Detach, ovirtsim.Refusal{Status: http.StatusConflict, Detail: "[Cannot detach a disk which has snapshots.]"})
		require.NoError(t, s.Delete(workers, vms[0].ProviderID()))
		s.Pass(time.Hour)
		require.Len(t, e.VMs(), 1, "if detaching fails, the VM survives too")
		assert.Contains(t, s.Warnings(workers), "snapshots")
		assert.Zero(t, s.Target(workers))

		e.Inject(ovirtsim.Faults{})
		s.Pass(settle)
		assert.Empty(t, e.VMs())
		assert.Empty(t, e.LostVolumes())
		assert.Empty(t, e.LeakedDisks())
		assert.Len(t, e.Disks(), 3)
	})
}

// Field report: an expired token, whose 401 is HTML.
func TestAnExpiredTokenIsReplaced(t *testing.T) {
	inSite(t, func(t *testing.T, e *site) {
		vms := e.AddMembers(clusterName, workers, 2)
		s := e.serve()
		e.ExpireTokens()
		require.NoError(t, s.Increase(workers, 1))
		require.Equal(t, 2, e.Calls(ovirtsim.Login))
		require.NoError(t, s.Delete(workers, vms[0].ProviderID()))
		for range settle / time.Second {
			e.ExpireTokens()
			s.Pass(time.Second)
			require.Equal(t, 2, s.Target(workers))
			require.False(t, s.GroupStatus(workers).GetStale())
		}
		assert.Len(t, s.Running(workers), 2)
		assert.Len(t, e.VMs(), 2)
	})
}

// Field report: the provider restarts while a clone is locked.
func TestALockedCloneIsStartedAfterARestart(t *testing.T) {
	inSite(t, func(t *testing.T, e *site) {
		s := e.serve()
		require.NoError(t, s.Increase(workers, 1))
		s.Stop()
		require.Equal(t, "image_locked", e.VMs()[0].Status)

		s = e.serve()
		require.Len(t, s.Creating(workers), 1)
		s.Pass(settle)
		assert.Equal(t, []string{e.VMs()[0].ProviderID()}, s.Running(workers))
		assert.Equal(t, 1, e.Calls(ovirtsim.Create))
		assert.Equal(t, 1, e.Calls(ovirtsim.Start))
	})
}

// Field report: a start refused for want of memory. Every other way to fail is here too.
func TestAFailureIsShownAsWhatItIsAndCanBeRemoved(t *testing.T) {
	type failure struct {
		faults       ovirtsim.Faults
		class        int32
		code, reason string
	}
	refuse := func(op ovirtsim.Op, status int, detail string) ovirtsim.Faults {
		return ovirtsim.Faults{Refuse: map[ovirtsim.Op]ovirtsim.Refusal{op: {Status: status, Detail: detail}}}
	}
	inSites(t, map[string]failure{
		"no memory":     {ovirtsim.Faults{NoCapacity: true}, 1, "NoHostCapacity", "available memory is too low"},
		"no storage":    {ovirtsim.Faults{NoStorage: true}, 1, "NoStorageCapacity", "Low disk space"},
		"quota":         {refuse(ovirtsim.Create, 409, "[Cannot add VM. Quota has insufficient storage resources.]"), 1, "QuotaExceeded", "Quota"},
		"no network":    {refuse(ovirtsim.Start, 409, "[There is no host that satisfies current scheduling constraints: filter Network]"), 99, "NoSuitableHost", "Network"},
		"no permission": {refuse(ovirtsim.Create, 403, ovirtsim.Forbidden.Detail), 99, "StartFailed", "not authorized"},
		"failed clone":  {ovirtsim.Faults{FailClones: true}, 99, "CreateFailed", "vanished"},
		"failed launch": {ovirtsim.Faults{FailLaunches: true}, 99, "StartFailed", "stopped again"},
	}, func(t *testing.T, e *site, c failure) {
		e.Inject(c.faults)
		s := e.serve()
		require.NoError(t, s.Increase(workers, 1))
		s.Pass(3 * time.Minute)
		for range 30 {
			info := s.Instances(workers)[0].GetStatus().GetErrorInfo()
			require.Equal(t, c.code, info.GetErrorCode())
			require.Equal(t, c.class, info.GetInstanceErrorClass())
			require.Contains(t, info.GetErrorMessage(), c.reason)
			s.Pass(10 * time.Second)
		}
		assert.Less(t, e.Calls(ovirtsim.Create, ovirtsim.Start), 20, "it backs off")

		require.NoError(t, s.DeleteMadeUp(workers, "create-error", s.Failed(workers)...))
		s.Pass(settle)
		assert.Empty(t, s.Instances(workers))
		assert.Empty(t, e.VMs())
		assert.Empty(t, e.Disks())
	})
}

func TestLockedDisksAreRetried(t *testing.T) {
	inSite(t, func(t *testing.T, e *site) {
		e.Inject(ovirtsim.Faults{LockDisks: true})
		s := e.serve()
		require.NoError(t, s.Increase(workers, 1))
		for range 12 {
			s.Pass(10 * time.Second)
			require.Empty(t, s.Failed(workers))
		}
		require.Greater(t, e.Calls(ovirtsim.Start), 2)
		s.Pass(settle)
		require.Equal(t, "StartTimeout", s.Instances(workers)[0].GetStatus().GetErrorInfo().GetErrorCode())

		e.Inject(ovirtsim.Faults{})
		s.Pass(settle)
		assert.Len(t, s.Running(workers), 1)
	})
}
