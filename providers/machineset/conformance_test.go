package machineset_test

import (
	"testing"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers/machineset/machinesim"
	"github.com/outrigger-autoscaler/outrigger/server/conformance"
)

func TestConformance(t *testing.T) {
	for name, flavour := range flavours {
		t.Run(name, func(t *testing.T) {
			conformance.Run(t, func(t *testing.T, specs ...conformance.Spec) conformance.Infrastructure {
				c := newCluster(t, flavour.API)
				for _, spec := range specs {
					set := flavour
					set.Name, set.Min, set.Max, set.Replicas = spec.Name, spec.Min, spec.Max, spec.Size
					set.LaunchDelay, set.BootTime, set.DeleteTime = 5*time.Second, conformance.SlowTime, conformance.SlowTime
					// The suite has the machines of an empty group come up without Nodes.
					set.NoNodes = spec.Size == 0
					c.add(set)
				}
				return c
			})
		})
	}
}

var flavours = map[string]machinesim.Set{
	"OpenShift":                 {API: machinesim.OpenShift, DeletePolicy: "Oldest"},
	"v1beta1 MachineSet":        {API: machinesim.ClusterAPIv1beta1},
	"v1beta2 MachineDeployment": {API: machinesim.ClusterAPIv1beta2, Deployment: true},
}
