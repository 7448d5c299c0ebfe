package baremetal_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers/baremetal/redfishsim"
)

func TestAPowerButtonIsNotPushedAgainAfterALostReply(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.add(redfishsim.Host{Name: "a", Vendor: redfishsim.ILO4, On: true, ShutdownTime: 20 * time.Second})
		server := s.serve()
		s.drain("a")
		s.SetFaults("a", redfishsim.Faults{LoseReplies: true})
		require.NoError(t, server.Delete(rack, id("a")))
		server.Pass(settleTime)
		assert.Empty(t, s.poweredOn())
		assert.Equal(t, 1, strings.Count(strings.Join(s.State("a").Resets, " "), "PushPowerButton"))
	})
}
