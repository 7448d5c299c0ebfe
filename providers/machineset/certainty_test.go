package machineset_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/outrigger-autoscaler/outrigger/providers/machineset/machinesim"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

func TestAnErroredSiblingIsNeverRemovedInstead(t *testing.T) {
	inOpenShift(t, func(t *testing.T, c cluster) {
		c.add(machinesim.Set{Name: workers, Max: 5, Replicas: 3})
		s, before := c.serve(), c.machines(workers)
		c.once(marks, func() machinesim.Fault {
			assert.NoError(t, c.FailMachine(workers, before[0].Name, &machinesim.Failure{Reason: "UpdateError"}))
			return machinesim.NoFault
		})
		err := s.Delete(workers, before[2].ProviderID)
		servertest.RequireCode(t, codes.FailedPrecondition, err)
		assert.ErrorContains(t, err, before[0].Name)
		s.Pass(time.Minute)
		assert.Equal(t, [2]int{3, 5}, s.Bounds()[workers], "no Node is drained in vain")

		c.must(c.FailMachine(workers, before[0].Name, nil))
		c.settlesTo(s, before)
		require.NoError(t, s.Delete(workers, before[2].ProviderID))
		c.settlesTo(s, before[:2])
	})
}

func TestAFailedMachineWithANodeGoesOnlyAsThatNode(t *testing.T) {
	inEachFlavour(t, 3, func(t *testing.T, c cluster, s *servertest.Server) {
		before := c.machines(workers)
		c.must(c.FailMachine(workers, before[1].Name, machinesim.Misconfigured))
		s.Pass(20 * time.Minute)
		assert.Empty(t, s.Failed(workers))
		assert.Contains(t, s.Warnings(workers), before[1].Name)
		servertest.RequireCode(t, codes.FailedPrecondition, s.DeleteMadeUp(workers, "unregistered", before[1].ProviderID))

		if err := s.Delete(workers, before[2].ProviderID); c.api == machinesim.OpenShift {
			servertest.RequireCode(t, codes.FailedPrecondition, err)
		} else {
			require.NoError(t, err, "Cluster API ranks a marked Machine above a failed one")
			before = before[:2]
		}
		require.NoError(t, s.Delete(workers, before[1].ProviderID))
		c.settlesTo(s, without(before, 1))
	})
}

func TestSomeoneElsesMarkIsKeptAndStopsRemovals(t *testing.T) {
	inEachFlavour(t, 3, func(t *testing.T, c cluster, s *servertest.Server) {
		c.SetWatchLag("machines", time.Minute)
		c.must(c.PatchMachine(workers, c.machines(workers)[0].Name, fields{"metadata": fields{"annotations": fields{c.api.Group + "/delete-machine": "yes"}}}))
		before := c.machines(workers)
		servertest.RequireCode(t, codes.FailedPrecondition, s.Delete(workers, before[2].ProviderID))
		c.settlesTo(s, before)
		assert.Contains(t, s.Warnings(workers), c.api.Group+"/delete-machine")
	})
}

// Field report: a node is removed during a rollout.
func TestNothingIsRemovedDuringARollout(t *testing.T) {
	inClusterAPI(t, func(t *testing.T, c cluster) {
		c.add(machinesim.Set{Name: workers, Deployment: true, Max: 5, Replicas: 3, BootTime: time.Minute})
		s, old := c.serve(), c.Machines(workers)
		c.once(marks, func() machinesim.Fault {
			assert.NoError(t, c.Rollout(workers, 35))
			time.Sleep(time.Second)
			return machinesim.NoFault
		})
		err := s.Delete(workers, old[2])
		servertest.RequireCode(t, codes.FailedPrecondition, err)
		assert.ErrorContains(t, err, "rollout")

		s.Pass(90 * time.Second)
		require.NotSubset(t, old, s.Running(workers), "a new Machine is up")
		assert.Equal(t, map[string][2]int{workers: {3, 5}}, s.Bounds(), "the deployment's sets are no groups")
		for _, id := range s.Running(workers) {
			servertest.RequireCode(t, codes.FailedPrecondition, s.Delete(workers, id))
		}
		require.Equal(t, 3, c.replicas(workers))

		s.Pass(5 * time.Minute)
		rolled := c.machines(workers)
		require.Len(t, rolled, 3)
		require.NoError(t, s.Delete(workers, rolled[1].ProviderID))
		c.settlesTo(s, without(rolled, 1))
	})
}

func TestAMachineThatHasJustGotItsNodeIsNotRemovedAsUnregistered(t *testing.T) {
	inOpenShift(t, func(t *testing.T, c cluster) {
		c.add(machinesim.Set{Name: workers, Max: 5, Replicas: 2, NoNodes: true})
		s, late := c.serve(), c.machines(workers)[1]
		c.SetWatchLag("machines", time.Minute)
		c.must(c.PatchMachine(workers, late.Name, fields{"status": fields{"nodeRef": fields{"name": "late"}}}))
		before := c.machines(workers)
		servertest.RequireCode(t, codes.Aborted, s.DeleteMadeUp(workers, "unregistered", late.ProviderID))
		c.settlesTo(s, before)
	})
}

func TestADecreaseThatRacesWithALaunchCostsNoMachine(t *testing.T) {
	inEachFlavour(t, 3, func(t *testing.T, c cluster, s *servertest.Server) {
		before := c.Machines(workers)
		c.Hold(true)
		require.NoError(t, s.Increase(workers, 2))
		servertest.RequireCode(t, codes.FailedPrecondition, s.Decrease(workers, -2))

		c.Hold(false)
		s.Pass(5 * time.Second)
		c.once(marks, func() machinesim.Fault {
			for _, m := range c.machines(workers)[3:] {
				assert.NoError(t, c.PatchMachine(workers, m.Name, fields{"spec": fields{"providerID": "ovirt://" + m.Name}}))
			}
			return machinesim.NoFault
		})
		servertest.RequireCode(t, codes.FailedPrecondition, s.Decrease(workers, -2))
		s.Pass(time.Minute)
		assert.Len(t, c.Machines(workers), 5)
		assert.Subset(t, c.Machines(workers), before)
	})
}
