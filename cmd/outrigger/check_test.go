package main

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal/redfishsim"
	"github.com/outrigger-autoscaler/outrigger/providers/fleet/fleettest"
	"github.com/outrigger-autoscaler/outrigger/providers/machineset"
	"github.com/outrigger-autoscaler/outrigger/providers/machineset/machinesim"
	"github.com/outrigger-autoscaler/outrigger/server"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
)

func faultsOf(t *testing.T, provider providers.Provider) (faults []string) {
	_, findings, err := examine(t.Context(), server.Options{Backends: []groups.Backend{{Name: "b", Provider: provider}}, Log: zap.NewNop()}, func(string) {})
	require.NoError(t, err)
	for _, finding := range findings {
		if finding.Fault {
			faults = append(faults, finding.Message)
		}
	}
	return faults
}

func TestCheckTellsASlowBMCFromADeadOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sim, rack := redfishsim.New(), baremetal.GroupConfig{Name: "rack"}
		rack.Credentials = &baremetal.Credentials{Fixed: &baremetal.Login{Username: redfishsim.Username, Password: redfishsim.Password}}
		for _, name := range []string{"slow", "dead"} {
			host := baremetal.HostConfig{Name: name}
			require.NoError(t, host.BMC.UnmarshalText([]byte(sim.Add(redfishsim.Host{Name: name}))))
			rack.Hosts = append(rack.Hosts, host)
		}
		sim.SetLatency(time.Second)
		sim.SetFaults("dead", redfishsim.Faults{Hang: true})
		provider, err := baremetal.Connect(t.Context(), baremetal.Config{Groups: []baremetal.GroupConfig{rack}, Transport: sim}, "", "", &fleettest.Cluster{})
		require.NoError(t, err)
		faults := faultsOf(t, provider)
		require.Len(t, faults, 1)
		assert.Contains(t, faults[0], "the BMC of dead cannot be read")
	})
}

func TestCheckFindsEachMissingPermissionOnMachineSets(t *testing.T) {
	for _, denied := range [][2]string{{}, {"get", "machinedeployments"}, {"patch", "machinedeployments"}, {"patch", "machines"}, {"delete", "machines"}} {
		synctest.Test(t, func(t *testing.T) {
			sim, err := machinesim.New(machinesim.ClusterAPIv1beta2)
			require.NoError(t, err)
			defer sim.Close()
			for _, name := range []string{"team/a", "team/b"} {
				require.NoError(t, sim.AddSet(machinesim.Set{Name: name, API: machinesim.ClusterAPIv1beta2, Deployment: true, Max: 3, Replicas: 1}))
			}
			time.Sleep(time.Minute)
			sim.Deny(denied[0], denied[1])
			provider, err := machineset.Connect(t.Context(), machineset.Config{}, "sim", sim.Config())
			require.NoError(t, err)

			before, faults := sim.Version(), faultsOf(t, provider)
			assert.Equal(t, before, sim.Version(), "nothing is changed")
			if denied == [2]string{} {
				assert.Empty(t, faults)
			} else if assert.Len(t, faults, 1, denied) {
				assert.Contains(t, faults[0], "cannot "+denied[0]+" "+denied[1])
			}
		})
	}
}
