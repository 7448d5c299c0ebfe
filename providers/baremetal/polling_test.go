package baremetal_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers/baremetal"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal/redfishsim"
)

func TestIdleBMCsAreSpared(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.add(redfishsim.Host{Name: "busy", Vendor: redfishsim.OpenBMC, PowerOnTime: time.Hour})
		s.addOff("idle")
		server := s.serve()
		before := s.State("idle").Requests
		require.NoError(t, server.Increase(rack, 1))
		server.Pass(4 * time.Minute)
		assert.LessOrEqual(t, s.State("idle").Requests-before, 10)
		assert.Greater(t, s.State("busy").Requests, 60)
	})
}

// The times here are the simulated clock's.
func TestHangingBMCsHoldNobodyUp(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		for i := range 40 {
			s.addOff(fmt.Sprint("h", i))
			s.SetFaults(fmt.Sprint("h", i), redfishsim.Faults{Hang: i%2 == 0})
		}
		s.SetLatency(200 * time.Millisecond)
		server := s.serve()
		server.Pass(time.Second)
		require.Equal(t, [2]int{0, 20}, server.Bounds()[rack])
		for range 20 {
			began := time.Now()
			require.NoError(t, server.Increase(rack, 1))
			require.Less(t, time.Since(began), time.Second)
			server.Pass(7 * time.Second)
		}
		assert.Len(t, server.Running(rack), 20)
	})
}

func TestBMCsSlowerThanAPollStillScale(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.addOff("a")
		s.SetLatency(4 * time.Second)
		server := s.serve()
		server.Pass(time.Minute)
		require.NoError(t, server.Increase(rack, 1))
		server.Pass(settleTime)
		require.NoError(t, server.Delete(rack, server.Running(rack)...))
		server.Pass(settleTime)
		assert.Equal(t, []string{"On", "GracefulShutdown"}, s.State("a").Resets)
		assert.Empty(t, server.Instances(rack))
	})
}

func TestAnUnreachableGroupFreezesAlone(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.addOn("a")
		s.list("other", "b", s.Add(redfishsim.Host{Name: "b"}))
		server := s.serve()
		s.SetFaults("a", redfishsim.Faults{Down: true})
		server.Pass(5 * time.Minute)
		assert.Contains(t, server.GroupStatus(rack).GetFrozenReason(), "no BMC of group rack can be read")
		assert.Equal(t, []string{id("a")}, server.Running(rack))
		assert.Nil(t, server.Status().GetBackends()[0].GetError())
		require.NoError(t, server.Increase("other", 1))
	})
}

func TestABadPasswordLocksNoAccount(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		secret := t.TempDir()
		write := func(name, text string) {
			require.NoError(t, os.WriteFile(filepath.Join(secret, name), []byte(text), 0o600))
		}
		write("username", redfishsim.Username)
		write("password", "mistyped-secret")
		s.settings.Credentials = &baremetal.Credentials{Directory: secret}
		for _, name := range []string{"a", "b", "c", "d"} {
			s.add(redfishsim.Host{Name: name, BMC: "enclosure.test"})
		}
		server := s.serve()
		server.Pass(4 * time.Minute)
		assert.Equal(t, 1, s.State("a").FailedLogins)
		server.Pass(time.Hour)
		assert.Equal(t, 3, s.State("a").FailedLogins)
		assert.Contains(t, server.Status().String(), "turned down the credentials")
		assert.NotContains(t, fmt.Sprint(server.Status(), server.Logs.All()), "mistyped-secret")

		write("password", redfishsim.Password)
		server.Pass(time.Minute)
		assert.Equal(t, [2]int{0, 4}, server.Bounds()[rack])
	})
}
