package aws

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// candidate is one kind of instance that a group may launch.
type candidate struct {
	info   types.InstanceTypeInfo
	launch launch
	image  image
}

func (c *catalogue) candidates(a *asg) (all []candidate, imageErr, err error) {
	for _, r := range a.recipes() {
		merged, err := c.launchFor(r)
		names := []string{merged.instanceType}
		switch {
		case err != nil:
			return nil, nil, err
		case merged.instanceType == "" && merged.requirements == "":
			return nil, nil, fmt.Errorf("launch template %s names no instance type", r.ref)
		case merged.instanceType == "":
			match := c.matches[c.demandOf(merged)]
			if match.err != nil {
				return nil, nil, match.err
			}
			names = match.value
		}
		imageErr = cmp.Or(imageErr, c.images[merged.image].err)
		for _, name := range names {
			if err := c.types[name].err; err != nil {
				return nil, nil, err
			}
			all = append(all, candidate{c.types[name].value, merged, c.images[merged.image].value})
		}
	}
	return all, imageErr, nil
}

// describeNodes gives the group its shapes and the labels that AWS puts on its Nodes.
func (c *catalogue) describeNodes(group *providers.Group, a *asg, region string) {
	group.Labels = map[string]string{corev1.LabelTopologyRegion: region, corev1.LabelOSStable: "linux"}
	if len(a.AvailabilityZones) > 0 {
		group.Labels[corev1.LabelTopologyZone] = a.AvailabilityZones[0]
		group.Labels["topology.ebs.csi.aws.com/zone"] = a.AvailabilityZones[0]
	}
	candidates, imageErr, err := c.candidates(a)
	if err != nil {
		note(group, "the size of its instances is unknown", err)
		return
	}
	// A deregistered image is common, and costs only the disk's size.
	if imageErr != nil && !errors.Is(imageErr, providers.ErrNotFound) {
		note(group, "its image's disk and operating system are unknown", imageErr)
	}
	first := candidates[0]
	group.Labels[corev1.LabelInstanceTypeStable], group.Labels[corev1.LabelOSStable] = string(first.info.InstanceType), first.os()
	if !slices.ContainsFunc(candidates, func(other candidate) bool { return other.arch() != first.arch() }) {
		group.Labels[corev1.LabelArchStable] = first.arch()
	}

	_, managed := a.nodegroup()
	byType := map[string]int{}
	for i, kind := range candidates {
		group.Shapes, byType[string(kind.info.InstanceType)] = append(group.Shapes, kind.shape(managed)), i
	}
	shapeOf := make(map[string]string, len(a.Instances))
	for _, instance := range a.Instances {
		i, known := byType[aws.ToString(instance.InstanceType)]
		// An instance from an earlier version may have another disk or kubelet, and must not teach the template.
		version := templateRef(instance.LaunchTemplate).version
		if known && (version == candidates[i].launch.version || strings.HasPrefix(version, "$") || version == "") {
			shapeOf[aws.ToString(instance.InstanceId)] = group.Shapes[i].Key
		}
	}
	for i := range group.Machines {
		group.Machines[i].Shape = shapeOf[group.Machines[i].ID]
	}
}

func (c candidate) os() string {
	if c.image.windows {
		return "windows"
	}
	return "linux"
}

func (c candidate) arch() string {
	if processor := c.info.ProcessorInfo; processor != nil && slices.ContainsFunc(processor.SupportedArchitectures,
		func(arch types.ArchitectureType) bool { return strings.HasPrefix(string(arch), "arm64") }) {
		return "arm64"
	}
	return "amd64"
}

func (c candidate) shape(managed bool) providers.Shape {
	cpus, pods := c.cpus(), c.pods()
	// A managed node group caps what the network would allow.
	if managed && cpus < 30 {
		pods = min(pods, 110)
	} else if managed {
		pods = min(pods, 250)
	}
	memoryMiB, disk := aws.ToInt64(ptr.Deref(c.info.MemoryInfo, types.MemoryInfo{}).SizeInMiB), c.diskGiB()
	capacity := providers.Capacity(int64(cpus), memoryMiB<<20, int64(disk)<<30)
	maps.Copy(capacity, c.accelerators())
	capacity[corev1.ResourcePods] = *resource.NewQuantity(int64(pods), resource.DecimalSI)
	key := fmt.Sprintf("%s, %s, %d vCPUs, %d pods", c.info.InstanceType, c.os(), cpus, pods)
	if disk > 0 {
		key += fmt.Sprintf(", %d GiB disk", disk)
	}
	return providers.Shape{Key: key, Capacity: capacity}
}
