package sandbox

import (
	"context"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers/machineset"
	"github.com/outrigger-autoscaler/outrigger/providers/machineset/machinesim"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
)

func machinesetBackend() (groups.Backend, error) {
	const cluster = "sandbox"
	sim, err := machinesim.New(machinesim.OpenShift, machinesim.ClusterAPIv1beta2)
	if err != nil {
		return groups.Backend{}, err
	}
	for _, set := range []machinesim.Set{
		{Name: "openshift-machine-api/worker-0", API: machinesim.OpenShift, Min: 1, Max: 6, Replicas: 2},
		{Name: "default/md-0", API: machinesim.ClusterAPIv1beta2, Deployment: true, Max: 5},
	} {
		set.Cluster, set.LaunchDelay, set.BootTime, set.DeleteTime = cluster, time.Second, 2*time.Second, 2*time.Second
		if err := sim.AddSet(set); err != nil {
			return groups.Backend{}, err
		}
	}
	provider, err := machineset.Connect(context.Background(), machineset.Config{}, cluster, sim.Config())
	return groups.Backend{Name: "machineset", Provider: provider, GPUs: machineset.GPUs}, err
}
