package baremetal_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers/baremetal/redfishsim"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

func (s *site) pushes(host string) int {
	return strings.Count(strings.Join(s.State(host).Resets, " "), "PushPowerButton")
}

func TestAPowerButtonIsPushedOnce(t *testing.T) {
	for name, meanwhile := range map[string]func(*site, *servertest.Server) *servertest.Server{
		"by one server": func(_ *site, first *servertest.Server) *servertest.Server { return first },
		"across a restart": func(s *site, first *servertest.Server) *servertest.Server {
			first.Stop()
			return s.serve()
		},
		"by two instances": func(s *site, _ *servertest.Server) *servertest.Server { return s.serve() },
	} {
		t.Run(name, func(t *testing.T) {
			onSite(t, func(t *testing.T, s *site) {
				s.add(redfishsim.Host{Name: "a", Vendor: redfishsim.ILO4, On: true, ShutdownTime: 100 * time.Second})
				server := s.serve()
				s.drain("a")
				s.SetFaults("a", redfishsim.Faults{LoseReplies: true})
				require.NoError(t, server.Delete(rack, id("a")))
				server.Pass(5 * time.Second)
				require.Equal(t, 1, s.pushes("a"))

				server = meanwhile(s, server)
				require.NoError(t, server.Delete(rack, id("a")))
				server.Pass(2 * time.Minute)
				assert.Empty(t, s.poweredOn())
				assert.Equal(t, 1, s.pushes("a"))
				assert.NotContains(t, s.State("a").Resets, "ForceOff")
			})
		})
	}
}

func TestEachRemovalHasItsOwnPush(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.add(redfishsim.Host{Name: "a", Vendor: redfishsim.ILO4, On: true, ShutdownTime: 5 * time.Second})
		server := s.serve()
		for removal := 1; removal <= 2; removal++ {
			s.drain("a")
			require.NoError(t, server.Delete(rack, id("a")))
			server.Pass(time.Minute)
			require.Empty(t, s.poweredOn())
			require.Equal(t, removal, s.pushes("a"))
			require.NoError(t, server.Increase(rack, 1))
			server.Pass(settleTime)
		}
	})
}
