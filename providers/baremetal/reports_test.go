package baremetal_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers/baremetal/redfishsim"
)

// Field report: one BMC with three systems, and the name wrong or left out.
func TestAnEnclosureNeedsTheRightSystem(t *testing.T) {
	for path, reason := range map[string]string{
		"":                       "has 3 systems",
		"/redfish/v1/":           "has 3 systems",
		"/redfish/v1/Systems/99": "has no system /redfish/v1/Systems/99",
	} {
		onSite(t, func(t *testing.T, s *site) {
			for _, name := range []string{"a", "b", "c"} {
				s.Add(redfishsim.Host{Name: name, BMC: "enclosure.test", Vendor: redfishsim.Supermicro})
			}
			s.list(rack, "b", "redfish://enclosure.test"+path)
			server := s.serve()
			require.Error(t, server.Increase(rack, 1))
			server.Pass(settleTime)

			message := server.Status().GetBackends()[0].GetError().GetMessage()
			assert.Contains(t, message, reason)
			assert.Contains(t, message, "/redfish/v1/Systems/1, /redfish/v1/Systems/1-2, /redfish/v1/Systems/1-3")
			for _, host := range s.States() {
				assert.Empty(t, host.Resets)
			}
		})
	}
}

func TestOnlyTheNamedSystemIsPowered(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.Add(redfishsim.Host{Name: "a", BMC: "enclosure.test"})
		s.add(redfishsim.Host{Name: "b", BMC: "enclosure.test"})
		s.Add(redfishsim.Host{Name: "only"})
		s.list(rack, "only", "idrac-virtualmedia://only.bmc.test")
		server := s.serve()
		require.NoError(t, server.Increase(rack, 2))
		server.Pass(settleTime)
		assert.Equal(t, []string{"b", "only"}, s.poweredOn())
	})
}

// Field report: a graceful shutdown is accepted, and the power stays on.
func TestAnIgnoredShutdownIsForced(t *testing.T) {
	for name, vendor := range vendors {
		t.Run(name, func(t *testing.T) {
			onSite(t, func(t *testing.T, s *site) {
				s.add(redfishsim.Host{Name: "a", Vendor: vendor, On: true})
				s.SetFaults("a", redfishsim.Faults{IgnoreShutdown: true})
				server := s.serve()
				s.drain("a")
				require.NoError(t, server.Delete(rack, id("a")))

				server.Pass(3*time.Minute - time.Second)
				assert.True(t, s.State("a").On)
				assert.Equal(t, "GracefulShutdown", s.State("a").Resets[0])
				assert.NotNil(t, s.nodes.Node("a"), "a running kubelet would not register again")
				require.Error(t, server.Increase(rack, 1), "it is no spare yet")

				server.Pass(15 * time.Second)
				assert.False(t, s.State("a").On)
				assert.Contains(t, s.State("a").Resets, "ForceOff")
				assert.Nil(t, s.nodes.Node("a"))
				require.NoError(t, server.Increase(rack, 1))
				server.Pass(settleTime)
				assert.Equal(t, []string{id("a")}, server.Running(rack))
			})
		})
	}
}

// Field report: the BMC allows 4 sessions, and is polled 200 times with errors.
func TestNoSessionIsLeaked(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.addOff("a")
		server := s.serve()
		for i := range 200 {
			s.SetFaults("a", []redfishsim.Faults{{}, {Busy: true}, {Down: true}, {}, {Hang: true}}[i%5])
			server.Pass(40 * time.Second)
			require.LessOrEqual(t, s.State("a").OpenSessions, 1)
		}
		require.GreaterOrEqual(t, s.State("a").Requests, 200)
		s.SetFaults("a", redfishsim.Faults{})
		server.Pass(settleTime)
		require.NoError(t, server.Increase(rack, 1))
		server.Stop()
		assert.Zero(t, s.State("a").OpenSessions)
	})
}

// Field report: 9 of 10 hosts are powered off, and then needed again.
func TestHostsReturnSchedulable(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		var leaving []string
		for i := range 10 {
			s.add(redfishsim.Host{Name: fmt.Sprint("h", i), Vendor: redfishsim.Vendor(i % 4), On: true, BootTime: time.Minute, ShutdownTime: 20 * time.Second})
		}
		server := s.serve()
		for i := 1; i < 10; i++ {
			s.drain(fmt.Sprint("h", i))
			leaving = append(leaving, id(fmt.Sprint("h", i)))
		}
		require.NoError(t, server.Delete(rack, leaving...))
		server.Pass(settleTime)
		nodes, _ := s.cluster.Nodes()
		require.Len(t, nodes, 1, "stale Nodes would halt the autoscaler")
		require.Equal(t, []string{"h0"}, s.poweredOn())
		for _, host := range s.States() {
			assert.NotContains(t, host.Resets, "ForceOff", host.Name)
		}

		require.NoError(t, server.Increase(rack, 9))
		server.Pass(settleTime)
		nodes, _ = s.cluster.Nodes()
		require.Len(t, nodes, 10)
		for _, node := range nodes {
			assert.False(t, node.Spec.Unschedulable)
			assert.Empty(t, node.Spec.Taints)
			assert.Equal(t, id(node.Name), node.Spec.ProviderID)
		}
		assert.Len(t, server.Running(rack), 10)
	})
}
