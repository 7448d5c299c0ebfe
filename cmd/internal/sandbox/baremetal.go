package sandbox

import (
	"context"
	"fmt"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers/baremetal"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal/redfishsim"
	"github.com/outrigger-autoscaler/outrigger/providers/fleet/fleettest"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
)

func baremetalBackend() (groups.Backend, error) {
	sim, rack := redfishsim.New(), baremetal.GroupConfig{Name: "rack", Min: 1}
	rack.Credentials = &baremetal.Credentials{Fixed: &baremetal.Login{Username: redfishsim.Username, Password: redfishsim.Password}}
	for i := range 8 {
		host := baremetal.HostConfig{Name: fmt.Sprintf("metal-%d", i+1)}
		address := sim.Add(redfishsim.Host{
			Name: host.Name, Vendor: redfishsim.Supermicro, Threads: 32, MemoryGiB: 128, On: i < 2, PowerOnTime: 2 * time.Second, ShutdownTime: 2 * time.Second,
		})
		if err := host.BMC.UnmarshalText([]byte(address)); err != nil {
			return groups.Backend{}, err
		}
		rack.Hosts = append(rack.Hosts, host)
	}
	provider, err := baremetal.Connect(context.Background(), baremetal.Config{Groups: []baremetal.GroupConfig{rack}, Transport: sim}, "", "", sim.Join(&fleettest.Cluster{}))
	return groups.Backend{Name: "baremetal", Provider: provider}, err
}
