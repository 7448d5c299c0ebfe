package baremetal_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/providers/baremetal"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal/redfishsim"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

func TestSparesRotateAcrossRestarts(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.addOff("a", "b", "c")
		for _, next := range []string{"a", "b", "c", "a"} {
			server := s.serve()
			require.NoError(t, server.Increase(rack, 1))
			server.Pass(settleTime)
			require.Equal(t, []string{next}, s.poweredOn())
			require.NoError(t, server.Delete(rack, id(next)))
			server.Pass(settleTime)
			server.Stop()
		}
	})
}

func TestAHostThatFailedToBootIsPassedOver(t *testing.T) {
	for name, faults := range map[string]redfishsim.Faults{"no Node": {NeverBoots: true}, "no power": {IgnorePowerOn: true}, "no privilege": {ReadOnly: true}} {
		t.Run(name, func(t *testing.T) {
			onSite(t, func(t *testing.T, s *site) {
				s.addOff("a", "b")
				s.SetFaults("a", faults)
				server := s.serve()
				require.NoError(t, server.Increase(rack, 1))
				server.Pass(15 * time.Minute)
				assert.Equal(t, !faults.NeverBoots, len(server.Failed(rack)) == 1)
				require.NoError(t, server.DeleteMadeUp(rack, "unregistered", id("a")))
				server.Pass(5 * time.Minute)
				require.Empty(t, s.poweredOn())
				server.Stop()

				server = s.serve()
				assert.Equal(t, [2]int{0, 1}, server.Bounds()[rack])
				assert.Contains(t, server.Warnings(rack), "a failed to boot")
				require.NoError(t, server.Increase(rack, 1))
				server.Pass(time.Hour)
				assert.Equal(t, []string{"b"}, s.poweredOn())
				assert.Equal(t, [2]int{0, 2}, server.Bounds()[rack])
			})
		})
	}
}

func TestUnreachableIsNeitherOffNorSpare(t *testing.T) {
	for name, faults := range map[string]redfishsim.Faults{"down": {Down: true}, "hanging": {Hang: true}, "busy": {Busy: true}} {
		t.Run(name, func(t *testing.T) {
			onSite(t, func(t *testing.T, s *site) {
				s.addOn("leaving", "working")
				s.addOff("dark", "spare")
				server := s.serve()
				for _, name := range []string{"leaving", "working", "dark"} {
					s.SetFaults(name, faults)
				}
				require.NoError(t, server.Delete(rack, id("leaving")))
				server.Pass(10 * time.Minute)
				assert.Equal(t, []string{id("working")}, server.Running(rack))
				assert.Equal(t, [2]int{0, 2}, server.Bounds()[rack])
				assert.Len(t, server.Instances(rack), 2)
				assert.NotNil(t, s.nodes.Node("leaving"))
				assert.Contains(t, server.Warnings(rack), "dark is in an unknown state")
				assert.NotContains(t, server.Warnings(rack), "<html>")

				s.SetFaults("leaving", redfishsim.Faults{})
				server.Pass(5 * time.Minute)
				assert.Equal(t, []string{"GracefulShutdown"}, s.State("leaving").Resets, "it is owed its grace period")
				assert.Nil(t, s.nodes.Node("leaving"))
			})
		})
	}
}

func TestASpareThatChangedSinceItWasReadIsReplaced(t *testing.T) {
	for name, change := range map[string]func(*site){
		"powered on":  func(s *site) { s.SetFaults("a", redfishsim.Faults{NeverBoots: true}); s.SetPower("a", true) },
		"unreachable": func(s *site) { s.SetFaults("a", redfishsim.Faults{Hang: true}) },
	} {
		t.Run(name, func(t *testing.T) {
			onSite(t, func(t *testing.T, s *site) {
				s.addOff("a", "b")
				server := s.serve()
				change(s)
				require.NoError(t, server.Increase(rack, 1))
				server.Pass(settleTime)
				assert.Equal(t, []string{id("b")}, server.Running(rack))
				assert.Equal(t, 1, server.Target(rack))
				assert.Empty(t, s.State("a").Resets)
			})
		})
	}
}

func TestAHostInMaintenanceIsLeftAlone(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.add(redfishsim.Host{Name: "off"}).Maintenance = true
		s.add(redfishsim.Host{Name: "on", On: true}).Maintenance = true
		s.addOff("spare")
		server := s.serve()
		assert.Equal(t, [2]int{0, 1}, server.Bounds()[rack])
		assert.Empty(t, server.Owner(id("on")))
		servertest.RequireCode(t, codes.InvalidArgument, server.Delete(rack, id("on")))
		require.NoError(t, server.Increase(rack, 1))
		server.Pass(settleTime)
		assert.Equal(t, []string{"on", "spare"}, s.poweredOn())
		assert.Zero(t, s.State("on").Requests+s.State("off").Requests)
	})
}

func TestMaintenanceEndsARemoval(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.addOn("a", "b")
		s.SetFaults("a", redfishsim.Faults{Down: true})
		server := s.serve()
		require.NoError(t, server.Delete(rack, id("a")))
		for _, maintenance := range []bool{true, false} {
			server.Stop()
			s.group(rack).Hosts[0].Maintenance = maintenance
			server = s.serve()
			s.SetFaults("a", redfishsim.Faults{})
			server.Pass(10 * time.Minute)
		}
		assert.Empty(t, s.State("a").Resets, "it may have been put back to work")
		assert.Len(t, server.Running(rack), 2)
	})
}

func TestAHostThatLeftTheConfigComesBackAsNobodys(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.addOff("repaired", "other")
		s.SetFaults("repaired", redfishsim.Faults{NeverBoots: true})
		server, all := s.serve(), s.group(rack).Hosts
		require.NoError(t, server.Increase(rack, 1))
		server.Pass(settleTime)
		s.SetFaults("repaired", redfishsim.Faults{NeverBoots: true, Down: true})
		require.NoError(t, server.Delete(rack, id("repaired")))
		for _, hosts := range [][]baremetal.HostConfig{all[1:], all} {
			server.Stop()
			s.group(rack).Hosts = hosts
			s.SetFaults("repaired", redfishsim.Faults{NeverBoots: true})
			server = s.serve()
			server.Pass(10 * time.Minute)
		}
		assert.Equal(t, []string{"On"}, s.State("repaired").Resets)
		assert.Contains(t, server.Warnings(rack), "repaired was powered on by someone else")
	})
}

func TestARemovalThatWasHeldUpSparesANodeThatIsBackAtWork(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.addOn("working", "drained", "other")
		server := s.serve()
		server.Pass(settleTime)
		for _, name := range []string{"working", "drained"} {
			s.drain(name)
			s.SetFaults(name, redfishsim.Faults{Down: true})
			require.NoError(t, server.Delete(rack, id(name)))
		}
		server.Pass(time.Hour)
		s.editNode("working", func(node *corev1.Node) { node.Spec.Unschedulable, node.Spec.Taints = false, nil })
		server.Pass(time.Hour)
		s.SetFaults("working", redfishsim.Faults{})
		s.SetFaults("drained", redfishsim.Faults{})
		server.Pass(10 * time.Minute)
		assert.ElementsMatch(t, []string{"working", "other"}, s.poweredOn())
		assert.ElementsMatch(t, []string{id("working"), id("other")}, server.Running(rack))
	})
}

func TestOnlyWhatWePoweredOnMayGoWithoutANode(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.addOff("ours", "theirs")
		s.SetFaults("ours", redfishsim.Faults{NeverBoots: true})
		s.SetFaults("theirs", redfishsim.Faults{NeverBoots: true})
		server := s.serve()
		require.NoError(t, server.Increase(rack, 1))
		s.SetPower("theirs", true)
		server.Pass(time.Hour)
		server.Stop()

		server = s.serve()
		assert.Equal(t, []string{id("ours")}, server.Running(rack))
		assert.Contains(t, server.Warnings(rack), "theirs was powered on by someone else")
		servertest.RequireCode(t, codes.InvalidArgument, server.DeleteMadeUp(rack, "unregistered", id("theirs")))
		require.NoError(t, server.DeleteMadeUp(rack, "unregistered", id("ours")))
		server.Pass(time.Hour)
		assert.Equal(t, []string{"theirs"}, s.poweredOn())
		assert.Empty(t, s.State("theirs").Resets)
	})
}

func TestAHostRemovedBeforeItsPowerShowsIsNotLeftOn(t *testing.T) {
	for name, restart := range map[string]bool{"one process": false, "a restart": true} {
		t.Run(name, func(t *testing.T) {
			onSite(t, func(t *testing.T, s *site) {
				s.add(redfishsim.Host{Name: "a", PowerOnTime: 25 * time.Second, BootTime: time.Minute})
				s.SetFaults("a", redfishsim.Faults{NeverBoots: true})
				server := s.serve()
				require.NoError(t, server.Increase(rack, 1))
				server.Pass(time.Second)
				require.NoError(t, server.Delete(rack, id("a")))
				if restart {
					server.Stop()
					server = s.serve()
				}
				server.Pass(10 * time.Minute)
				assert.Equal(t, 1, s.State("a").Boots)
				assert.Empty(t, s.poweredOn())
			})
		})
	}
}
