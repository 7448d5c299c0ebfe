package sandbox

import (
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/aws"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
)

func awsBackend() groups.Backend {
	const enabled, template = "k8s.io/cluster-autoscaler/enabled", "k8s.io/cluster-autoscaler/node-template/"
	sim := awssim.New()
	for _, group := range []awssim.Group{
		{Name: "general", Min: 1, Max: 10, Desired: 2, InstanceType: "m5.large", Tags: map[string]string{providers.PriceKey: "0.096"}},
		{Name: "gpu", Max: 4, InstanceType: "g4dn.xlarge", Tags: map[string]string{
			providers.PriceKey: "0.526", template + "label/" + aws.GPUs.Label: "nvidia-tesla-t4", template + "taint/nvidia.com/gpu": "present:NoSchedule",
		}},
		{Name: "sold-out", Max: 5, InstanceType: "m5.large", LaunchError: awssim.SoldOut, Tags: map[string]string{providers.PriceKey: "0.035"}},
	} {
		group.Tags[enabled] = "true"
		group.LaunchDelay, group.BootTime, group.TerminateTime = time.Second, 2*time.Second, 2*time.Second
		sim.AddGroup(group)
	}
	settings := aws.Config{Discover: []aws.Selector{{Tags: map[string]string{enabled: ""}}}}
	return groups.Backend{Name: "aws", Provider: aws.New(sim.Config(), settings, ""), GPUs: aws.GPUs}
}
