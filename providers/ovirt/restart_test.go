package ovirt_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/providers/fleet/fleettest"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

// killAtEachStep prepares a site, makes a request of a process that dies at its first, second... step, and checks what the next process makes of it.
func killAtEachStep(t *testing.T, prepare func(*site), request func(*site, *servertest.Server) error, check func(t *testing.T, e *site, s *servertest.Server, accepted bool)) {
	for _, withCluster := range []bool{true, false} {
		step := int32(2) // after the login
		for died := true; died && !t.Failed(); step++ {
			died = false
			t.Run(fmt.Sprintf("cluster=%t/step=%d", withCluster, step), func(t *testing.T) {
				inSite(t, func(t *testing.T, e *site) {
					if withCluster {
						e.withCluster()
					}
					prepare(e)
					mortal, d := *e, fleettest.NewMortal(e.cluster, e.Sim)
					d.DieAfter(step)
					if mortal.settings.Transport = d; withCluster {
						mortal.cluster = d
					}
					s := mortal.serve()
					// Without a cluster, a request is safe only once the engine has it.
					accepted := request(e, s) == nil && (withCluster || !d.Dead())
					for waited := time.Duration(0); waited < settle && !d.Dead(); waited += time.Second {
						s.Pass(time.Second)
					}
					died = d.Dead()
					s.Stop()

					s = e.serve()
					s.Pass(2 * settle)
					check(t, e, s, accepted)
					assert.Len(t, e.VMs(), s.Target(workers))
					assert.ElementsMatch(t, e.Machines(workers), s.Running(workers))
					assert.Len(t, s.Instances(workers), s.Target(workers))
					assert.Empty(t, e.LeakedDisks())
					assert.Empty(t, e.LostVolumes())
					for _, vm := range e.VMs() {
						assert.Equal(t, "up", vm.Status)
					}
				})
			})
		}
		assert.Greater(t, step, int32(10), "too few steps were tried")
	}
}

func TestAKillAtEachStepOfACreate(t *testing.T) {
	killAtEachStep(t, func(e *site) {
		e.AddAffinityGroup("spread")
		e.group().AffinityGroups = []string{"spread"}
	}, func(_ *site, s *servertest.Server) error {
		return s.Increase(workers, 1)
	}, func(t *testing.T, e *site, _ *servertest.Server, accepted bool) {
		require.LessOrEqual(t, e.Created(), 1)
		require.True(t, !accepted || e.Created() == 1)
		for _, vm := range e.VMs() {
			assert.Equal(t, 1, vm.Starts)
			assert.Equal(t, []string{"spread"}, vm.AffinityGroups)
			assert.Contains(t, vm.Comment, "goal=running")
		}
	})
}

func TestAKillAtEachStepOfARemoval(t *testing.T) {
	killAtEachStep(t, func(e *site) {
		s, vms := e.grown(1)
		s.Stop()
		e.AttachVolume(vms[0].ID)
		e.AttachVolume(vms[0].ID)
		if cluster, has := e.cluster.(interface{ Put(*corev1.Node) }); has {
			cluster.Put(nodeOf(vms[0], vms[0].ProviderID()))
		}
	}, func(e *site, s *servertest.Server) error {
		return s.Delete(workers, e.VMs()[0].ID)
	}, func(t *testing.T, e *site, _ *servertest.Server, accepted bool) {
		assert.Equal(t, 1, e.Created())
		assert.True(t, !accepted || len(e.VMs()) == 0)
		if e.cluster != nil {
			nodes, err := e.cluster.Nodes()
			require.NoError(t, err)
			assert.Len(t, nodes, len(e.VMs()))
		}
	})
}

func TestARestartKeepsTheSlotsThatWait(t *testing.T) {
	inSite(t, func(t *testing.T, e *site) {
		e.withCluster()
		s := e.serve()
		require.NoError(t, s.Increase(workers, 12))
		s.Stop()
		s = e.serve()
		s.Pass(settle)
		assert.Len(t, s.Running(workers), 12)
		assert.Equal(t, 12, e.Created())
	})
}

// There is no Lease here: the record's compare-and-set and the ids that we choose must do.
func TestTwoInstancesMakeEachVMOnce(t *testing.T) {
	inSite(t, func(t *testing.T, e *site) {
		e.group().Max = 12
		e.withCluster()
		both := []*servertest.Server{e.serve(), e.serve()}
		var accepted atomic.Int32
		var calls sync.WaitGroup
		for i := range 10 {
			calls.Go(func() {
				if both[i%2].Increase(workers, 2) == nil {
					accepted.Add(2)
				}
			})
		}
		calls.Wait()
		both[0].Pass(settle)
		require.EqualValues(t, 12, accepted.Load())
		require.Equal(t, 12, e.Created())

		for i, vm := range e.VMs()[:6] {
			e.AttachVolume(vm.ID)
			calls.Go(func() { assert.NoError(t, both[i%2].Delete(workers, vm.ID)) })
		}
		calls.Wait()
		both[1].Pass(settle)
		for _, s := range both {
			assert.ElementsMatch(t, e.Machines(workers), s.Running(workers))
			assert.Equal(t, 6, s.Target(workers))
		}
		assert.Equal(t, 12, e.Created())
		assert.Len(t, e.VMs(), 6)
		assert.Empty(t, e.LostVolumes())
	})
}
