package aws

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

const kubeletDefaultPods = 110

func (c candidate) cpus() int32 {
	nominal := cmp.Or(c.info.VCpuInfo, &types.VCpuInfo{})
	if c.launch.cores == 0 && c.launch.threads == 0 {
		return aws.ToInt32(nominal.DefaultVCpus)
	}
	return cmp.Or(c.launch.cores, aws.ToInt32(nominal.DefaultCores)) * cmp.Or(c.launch.threads, aws.ToInt32(nominal.DefaultThreadsPerCore))
}

// pods is how many addresses the VPC CNI can hand out, plus its own two pods on the host's network.
func (c candidate) pods() int32 {
	network := cmp.Or(c.info.NetworkInfo, &types.NetworkInfo{})
	interfaces, addresses := aws.ToInt32(network.MaximumNetworkInterfaces), aws.ToInt32(network.Ipv4AddressesPerInterface)
	for _, card := range network.NetworkCards {
		if aws.ToInt32(card.NetworkCardIndex) == aws.ToInt32(network.DefaultNetworkCardIndex) {
			interfaces = cmp.Or(aws.ToInt32(card.MaximumNetworkInterfaces), interfaces)
		}
	}
	switch {
	case interfaces == 0 || addresses == 0:
		return kubeletDefaultPods
	case c.image.windows:
		return addresses - 1 // it uses only the primary interface
	}
	return interfaces*(addresses-1) + 2
}

// diskGiB is zero if unknown. Without the image, the smallest volume is the safe guess.
func (c candidate) diskGiB() int32 {
	if device := c.image.kubeletDevice; device != "" {
		return cmp.Or(c.launch.volumes[device], c.image.volumes[device])
	}
	if len(c.launch.volumes) == 0 {
		return 0
	}
	return slices.Min(slices.Collect(maps.Values(c.launch.volumes)))
}

// accelerators names each device as its vendor's device plugin does.
func (c candidate) accelerators() corev1.ResourceList {
	counts := map[corev1.ResourceName]int32{}
	for _, gpu := range cmp.Or(c.info.GpuInfo, &types.GpuInfo{}).Gpus {
		// A fraction of a GPU has a count of 0, and is one device.
		count := cmp.Or(aws.ToInt32(gpu.Count), aws.ToInt32(gpu.LogicalGpuCount))
		switch strings.ToLower(aws.ToString(gpu.Manufacturer)) {
		case "nvidia":
			counts["nvidia.com/gpu"] += count
		case "amd":
			counts["amd.com/gpu"] += count
		case "habana":
			counts["habana.ai/gaudi"] += count
		}
	}
	for _, device := range cmp.Or(c.info.NeuronInfo, &types.NeuronInfo{}).NeuronDevices {
		counts["aws.amazon.com/neuron"] += aws.ToInt32(device.Count)
	}
	resources := corev1.ResourceList{}
	for name, count := range counts {
		resources[name] = *resource.NewQuantity(int64(count), resource.DecimalSI)
	}
	return resources
}
