package sandbox

import (
	"context"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt/ovirtsim"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
)

func ovirtBackend() (groups.Backend, error) {
	const cluster, group = "sandbox", "ovirt-workers"
	sim := ovirtsim.New(ovirtsim.Timing{Clone: time.Second, Boot: 2 * time.Second, Shutdown: 2 * time.Second})
	sim.AddMembers(cluster, group, 1)
	settings := sim.Config(ovirt.GroupConfig{Name: group, Min: 1, Max: 8, Declared: providers.Declared{PricePerHour: new(providers.Price(0.05))}})
	provider, err := ovirt.Connect(context.Background(), settings, cluster, "", nil)
	return groups.Backend{Name: "ovirt", Provider: provider}, err
}
