package baremetal_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers/baremetal/redfishsim"
	"github.com/outrigger-autoscaler/outrigger/providers/fleet/fleettest"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

// killAtEachStep runs a write in a process that dies just after its first change, then just before its second, and so on.
func killAtEachStep(t *testing.T, leastSteps int32, host redfishsim.Host, faults redfishsim.Faults, write func(*site, *servertest.Server), check func(*testing.T, *site, int)) {
	for steps, died := int32(1), true; died; steps++ {
		t.Run(fmt.Sprint("at step ", steps), func(t *testing.T) {
			died = false
			onSite(t, func(t *testing.T, s *site) {
				s.add(host)
				s.addOff("spare")
				s.SetFaults(host.Name, faults)
				living, d := s.cluster, fleettest.NewMortal(s.cluster, s.Sim)
				s.cluster, s.transport = d, d
				server := s.serve()
				server.Pass(settleTime)
				d.DieAfter(steps)
				write(s, server)
				for second := 0; second < 300 && !d.Dead(); second++ {
					server.Pass(time.Second)
				}
				server.Stop()
				if died = d.Dead(); !died {
					require.Greater(t, steps, leastSteps)
				}

				s.cluster, s.transport = living, s.Sim
				server = s.serve()
				target := server.Target(rack)
				server.Pass(5 * time.Minute)
				assert.Equal(t, target, server.Target(rack))
				assert.Len(t, server.Instances(rack), target)
				assert.Empty(t, s.State("spare").Resets)
				check(t, s, target)
			})
		})
	}
}

func TestAPowerOnSurvivesAKillAtEachStep(t *testing.T) {
	for name, vendor := range map[string]redfishsim.Vendor{"Dell": redfishsim.Dell, "iLO 4": redfishsim.ILO4} {
		t.Run(name, func(t *testing.T) {
			host := redfishsim.Host{Name: "a", Vendor: vendor, PowerOnTime: 5 * time.Second, BootTime: time.Minute}
			killAtEachStep(t, 9, host, redfishsim.Faults{}, func(_ *site, server *servertest.Server) {
				_ = server.Increase(rack, 1) // it fails if the process dies first
			}, func(t *testing.T, s *site, target int) {
				assert.Equal(t, 1, target)
				assert.Equal(t, []string{"a"}, s.poweredOn())
				assert.Equal(t, 1, s.State("a").Boots)
				assert.Equal(t, id("a"), s.nodes.Node("a").Spec.ProviderID)
			})
		})
	}
}

func TestAPowerOffSurvivesAKillAtEachStep(t *testing.T) {
	for name, faults := range map[string]redfishsim.Faults{"graceful": {}, "forced": {IgnoreShutdown: true}, "replies lost": {LoseReplies: true}} {
		for vendorName, vendor := range vendors {
			t.Run(name+" on "+vendorName, func(t *testing.T) {
				host := redfishsim.Host{Name: "a", Vendor: vendor, On: true, ShutdownTime: 20 * time.Second}
				killAtEachStep(t, 7, host, faults, func(s *site, server *servertest.Server) {
					s.drain("a")
					_ = server.Delete(rack, id("a")) // it fails if the process dies first
				}, func(t *testing.T, s *site, target int) {
					assert.Zero(t, target)
					assert.Empty(t, s.poweredOn())
					assert.Equal(t, 1, s.State("a").Boots)
					assert.Nil(t, s.nodes.Node("a"))
				})
			})
		}
	}
}
