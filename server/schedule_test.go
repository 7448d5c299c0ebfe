package server_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

func TestAScheduleAboveTheMaximumHidesNoFailureThatCanBeReleased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := group("g", "m1", "m2")
		g.Max, g.Target, g.Failure = 2, 3, &providers.Failure{Code: "SoldOut"}
		always := groups.Schedule{Min: 5, TimeZone: groups.TimeZone{Location: time.UTC}}
		s := servertest.Start(t, server.Options{
			Backends: []groups.Backend{backend("m", g)}, Steering: []groups.Steering{{ID: "g", Schedules: []groups.Schedule{always}}},
		})
		s.Pass(time.Minute)
		failed := s.Failed("g")
		require.Len(t, failed, 1)
		require.NoError(t, s.DeleteMadeUp("g", "create-error", failed...))
		assert.Equal(t, 2, s.Target("g"))
	})
}
