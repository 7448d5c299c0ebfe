package machineset_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers/machineset/machinesim"
)

func TestTheGroupsOfAPausedClusterAreFrozen(t *testing.T) {
	for _, api := range []machinesim.API{machinesim.ClusterAPIv1beta1, machinesim.ClusterAPIv1beta2} {
		t.Run(api.Version, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := newCluster(t, api)
				c.add(machinesim.Set{Name: workers, Deployment: true, Max: 5, Replicas: 2})
				s, before := c.serve(), c.machines(workers)

				c.must(c.PauseCluster(workers, true))
				s.Pass(time.Second)
				assert.Equal(t, map[string][2]int{workers: {2, 2}}, s.Bounds())
				assert.ErrorContains(t, s.Increase(workers, 1), "Cluster spec.paused")
				assert.ErrorContains(t, s.Delete(workers, before[0].ProviderID), "Cluster spec.paused")
				c.settlesTo(s, before)

				c.must(c.PauseCluster(workers, false))
				s.Pass(time.Second)
				require.NoError(t, s.Delete(workers, before[0].ProviderID))
				c.settlesTo(s, before[1:])
			})
		})
	}
}
