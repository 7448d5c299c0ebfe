package machineset_test

import (
	"bytes"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/outrigger-autoscaler/outrigger/providers/machineset/machinesim"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

func setsCount(call machinesim.Call) bool {
	return call.Verb == "patch" && bytes.Contains(call.Body, []byte(`"replicas"`))
}

func marks(call machinesim.Call) bool { return call.Verb == "patch" && call.Resource == "machines" }

// once acts just before the first call that matches.
func (c cluster) once(matches func(machinesim.Call) bool, act func() machinesim.Fault) {
	var done atomic.Bool
	c.Intercept(func(call machinesim.Call) machinesim.Fault {
		if matches(call) && !done.Swap(true) {
			return act()
		}
		return machinesim.NoFault
	})
}

func without(machines []machinesim.Machine, i int) []machinesim.Machine {
	return slices.Delete(slices.Clone(machines), i, i+1)
}

func TestTenDeletesAtOnceRemoveThoseTen(t *testing.T) {
	inEachFlavour(t, 14, func(t *testing.T, c cluster, s *servertest.Server) {
		before := c.machines(workers)
		var calls sync.WaitGroup
		for _, m := range before[4:] {
			calls.Go(func() { assert.NoError(t, s.Delete(workers, m.ProviderID)) })
		}
		calls.Wait()
		c.settlesTo(s, before[:4])
	})
}

func TestAVictimTakenInPlaceOfAnEarlierOneStillLowersTheCount(t *testing.T) {
	inEachFlavour(t, 4, func(t *testing.T, c cluster, s *servertest.Server) {
		before := c.machines(workers)
		c.Hold(true)
		require.NoError(t, s.Delete(workers, before[3].ProviderID))
		c.once(marks, func() machinesim.Fault {
			c.Hold(false)
			return machinesim.NoFault
		})
		require.NoError(t, s.Delete(workers, before[2].ProviderID))
		c.settlesTo(s, before[:2])
	})
}

func TestACrashBetweenTheWritesIsUndone(t *testing.T) {
	inEachFlavour(t, 3, func(t *testing.T, c cluster, s *servertest.Server) {
		before := c.machines(workers)
		c.once(setsCount, func() machinesim.Fault {
			c.SetOutage(true)
			return machinesim.LostRequest
		})
		servertest.RequireCode(t, codes.Unavailable, s.Delete(workers, before[2].ProviderID))
		s.Stop()
		require.True(t, c.machines(workers)[2].Marked)

		c.SetOutage(false)
		c.settlesTo(c.serve(), before)
	})
}

func TestACountThatIsStillOnItsWayCannotLandAfterTheUndoing(t *testing.T) {
	inEachFlavour(t, 3, func(t *testing.T, c cluster, s *servertest.Server) {
		before := c.machines(workers)
		c.once(setsCount, func() machinesim.Fault {
			successor := c.serve()
			successor.Pass(time.Second)
			successor.Stop() // with no Lease between them, it would undo the next attempt too
			assert.False(t, c.machines(workers)[2].Marked)
			return machinesim.NoFault
		})
		// The late write is turned away, and the removal begins again.
		require.NoError(t, s.Delete(workers, before[2].ProviderID))
		c.settlesTo(s, before[:2])
	})
}

func TestALostReplyAndARetryLowerTheCountOnce(t *testing.T) {
	for name, lost := range map[string]func(machinesim.Call) bool{"of the mark": marks, "of the count": setsCount} {
		t.Run(name, func(t *testing.T) {
			inEachFlavour(t, 3, func(t *testing.T, c cluster, s *servertest.Server) {
				before := c.machines(workers)
				c.Hold(true)
				c.once(lost, func() machinesim.Fault { return machinesim.LostReply })
				servertest.RequireCode(t, codes.Unavailable, s.Delete(workers, before[1].ProviderID))
				s.Stop()

				s = c.serve()
				for range 2 {
					require.NoError(t, s.Delete(workers, before[1].ProviderID))
					require.Equal(t, 2, c.replicas(workers))
				}
				c.Hold(false)
				c.settlesTo(s, without(before, 1))
			})
		})
	}
}

func TestAConcurrentWriterLosesNothing(t *testing.T) {
	inEachFlavour(t, 3, func(t *testing.T, c cluster, s *servertest.Server) {
		before := c.machines(workers)
		raiseTo := func(count int) {
			c.once(setsCount, func() machinesim.Fault {
				assert.NoError(t, c.Scale(workers, count))
				return machinesim.NoFault
			})
		}
		raiseTo(6)
		require.NoError(t, s.Delete(workers, before[2].ProviderID))
		require.Equal(t, 5, c.replicas(workers))
		s.Pass(time.Minute)

		raiseTo(8)
		require.NoError(t, s.Increase(workers, 1))
		s.Pass(time.Minute)
		after := c.machines(workers)
		assert.Len(t, after, 9)
		assert.Subset(t, after, before[:2])
		assert.NotContains(t, c.Machines(workers), before[2].ProviderID)
	})
}

func TestAConcurrentScaleDownThatTakesTheVictimIsNotRepeated(t *testing.T) {
	inEachFlavour(t, 3, func(t *testing.T, c cluster, s *servertest.Server) {
		before := c.machines(workers)
		c.once(setsCount, func() machinesim.Fault {
			assert.NoError(t, c.Scale(workers, 2))
			time.Sleep(time.Second)
			return machinesim.NoFault
		})
		require.NoError(t, s.Delete(workers, before[2].ProviderID))
		c.settlesTo(s, before[:2])
	})
}

func TestARemovalIsFinishedIfTheCountRisesBeforeTheControllerLooks(t *testing.T) {
	inEachFlavour(t, 3, func(t *testing.T, c cluster, s *servertest.Server) {
		before := c.Machines(workers)
		c.Hold(true)
		require.NoError(t, s.Delete(workers, before[2]))
		require.NoError(t, s.Increase(workers, 1))
		s.Pass(time.Minute)
		require.Equal(t, before, c.Machines(workers), "nothing is deleted while the controller is behind")

		c.Hold(false)
		s.Pass(time.Minute)
		after := c.machines(workers)
		c.settlesTo(s, after)
		assert.Len(t, after, 3)
		assert.Subset(t, c.Machines(workers), before[:2])
		assert.NotContains(t, c.Machines(workers), before[2])
	})
}

func TestARemovalThatIsDeniedLeavesNoMark(t *testing.T) {
	inOpenShift(t, func(t *testing.T, c cluster) {
		c.add(machinesim.Set{Name: workers, Max: 5, Replicas: 2})
		c.Deny("patch", "machinesets")
		s, before := c.serve(), c.machines(workers)
		err := s.Delete(workers, before[1].ProviderID)
		servertest.RequireCode(t, codes.PermissionDenied, err)
		assert.ErrorContains(t, err, "patch machinesets.machine.openshift.io")
		assert.Equal(t, before, c.machines(workers))
	})
}

func TestAMachineThatWasGivenUpIsKeptIfTheCountRisesAndItComesUp(t *testing.T) {
	for name, down := range map[string]time.Duration{"with an instance": 15 * time.Second, "with a Node": time.Minute} {
		t.Run(name, func(t *testing.T) {
			inEachFlavour(t, 0, func(t *testing.T, c cluster, s *servertest.Server) {
				require.NoError(t, s.Increase(workers, 1))
				s.Pass(time.Second)
				givenUp := c.machines(workers)[0].Name
				c.Hold(true)
				require.NoError(t, s.Decrease(workers, -1))
				require.NoError(t, s.Increase(workers, 1))
				s.Stop()
				c.Hold(false)
				time.Sleep(down)
				require.True(t, c.machines(workers)[0].Marked)

				s = c.serve()
				s.Pass(time.Minute)
				after := c.machines(workers)
				c.settlesTo(s, after)
				assert.Equal(t, []machinesim.Machine{{Name: givenUp, ProviderID: after[0].ProviderID, Node: givenUp}}, after)
			})
		})
	}
}

func TestAMachineThatJoinsBeforeItsControllerTakesItIsLeftToBeDrained(t *testing.T) {
	inEachFlavour(t, 0, func(t *testing.T, c cluster, s *servertest.Server) {
		c.DrainWith(func(string) (empty bool) { return false })
		require.NoError(t, s.Increase(workers, 1))
		s.Pass(time.Second)
		c.HoldSets(true)
		require.NoError(t, s.Decrease(workers, -1))
		s.Pass(time.Minute)
		require.True(t, c.machines(workers)[0].Marked, "without the mark, the controller could choose any Machine")

		c.HoldSets(false)
		s.Pass(time.Hour)
		late := c.machines(workers)[0]
		assert.True(t, late.Draining)
		assert.Zero(t, s.Target(workers))

		exclusions := fields{"machine.openshift.io/exclude-node-draining": "", "machine.cluster.x-k8s.io/exclude-node-draining": ""}
		c.must(c.PatchMachine(workers, late.Name, fields{"metadata": fields{"annotations": exclusions}}))
		c.settlesTo(s, nil)
	})
}
