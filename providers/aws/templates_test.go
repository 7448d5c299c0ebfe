package aws_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
)

func amounts(list corev1.ResourceList) map[string]string {
	texts := map[string]string{}
	for name, amount := range list {
		texts[string(name)] = amount.String()
	}
	return texts
}

func TestAllocatableIsHonest(t *testing.T) {
	inAccount(t, func(t *testing.T, a account) {
		a.add(awssim.Group{Name: "g", InstanceType: "m5.large"})
		figures := a.serve(t).Template("g").Status
		assert.Subset(t, amounts(figures.Capacity), tags{"cpu": "2", "memory": "7577Mi", "pods": "29"})
		assert.Subset(t, amounts(figures.Allocatable), tags{"cpu": "1930m", "memory": "6903Mi"}, "a pod of 7.5Gi must not seem to fit")
	})
}

func TestTemplatesFollowWhatIsLaunched(t *testing.T) {
	for name, c := range map[string]struct {
		launch           awssim.Launch
		capacity, labels tags
	}{
		"i386 listed first": {awssim.Launch{InstanceType: "t2.micro"}, tags{"pods": "4"}, tags{"kubernetes.io/arch": "amd64"}},
		"arm":               {awssim.Launch{InstanceType: "m6g.large", Image: "ami-arm"}, nil, tags{"kubernetes.io/arch": "arm64"}},
		"arm mac":           {awssim.Launch{InstanceType: "mac2.metal"}, nil, tags{"kubernetes.io/arch": "arm64"}},
		"network cards":     {awssim.Launch{InstanceType: "p4d.24xlarge"}, tags{"pods": "737", "nvidia.com/gpu": "8"}, nil},
		"AMD":               {awssim.Launch{InstanceType: "g4ad.xlarge"}, tags{"amd.com/gpu": "1"}, nil},
		"part of a GPU":     {awssim.Launch{InstanceType: "g6f.large"}, tags{"nvidia.com/gpu": "1"}, nil},
		"neuron":            {awssim.Launch{InstanceType: "inf2.xlarge"}, tags{"aws.amazon.com/neuron": "1"}, nil},
		"CPU options":       {awssim.Launch{InstanceType: "c5.2xlarge", Cores: 3, ThreadsPerCore: 1}, tags{"cpu": "3"}, nil},
		"Windows":           {awssim.Launch{InstanceType: "m5.large", Image: "ami-windows"}, tags{"pods": "9"}, tags{"kubernetes.io/os": "windows"}},
		"root volume":       {awssim.Launch{InstanceType: "m5.large", Volumes: map[string]int{"/dev/xvda": 100, "/dev/sdf": 500}}, tags{"ephemeral-storage": "97Gi"}, nil},
		"Bottlerocket":      {awssim.Launch{InstanceType: "m5.large", Image: "ami-bottlerocket", Volumes: map[string]int{"/dev/xvdb": 100}}, tags{"ephemeral-storage": "97Gi"}, nil},
		"image is gone":     {awssim.Launch{InstanceType: "m5.large", Image: "ami-gone"}, tags{"cpu": "2"}, nil},
		"requirements":      {awssim.Launch{Requirements: &awssim.Requirements{MinCPU: 8, MinMemoryMiB: 20000}}, tags{"cpu": "8", "memory": "30310Mi"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			inAccount(t, func(t *testing.T, a account) {
				a.AddTemplate("lt", c.launch)
				a.add(awssim.Group{Name: "g", Template: awssim.TemplateRef{Name: "lt"}})
				node := a.serve(t).Template("g")
				assert.Subset(t, amounts(node.Status.Capacity), c.capacity)
				assert.Subset(t, node.Labels, c.labels)
			})
		})
	}
}

func TestTemplateVersionsAndLaunchConfigurations(t *testing.T) {
	inAccount(t, func(t *testing.T, a account) {
		a.AddTemplate("lt", awssim.Launch{InstanceType: "m5.large"}, awssim.Launch{InstanceType: "m5.xlarge"}, awssim.Launch{InstanceType: "m5.2xlarge"})
		a.AddLaunchConfiguration("lc", awssim.Launch{InstanceType: "t3.medium"})
		want := tags{"v": "m5.large", "v$Default": "m5.large", "v2": "m5.xlarge", "v3": "m5.2xlarge", "v$Latest": "m5.2xlarge"}
		for name := range want {
			a.add(awssim.Group{Name: name, Template: awssim.TemplateRef{Name: "lt", Version: name[1:]}})
		}
		a.add(awssim.Group{Name: "configured", LaunchConfiguration: "lc"})
		want["configured"] = "t3.medium"
		s := a.serve(t)
		for name, instanceType := range want {
			assert.Equal(t, instanceType, s.Template(name).Labels[corev1.LabelInstanceTypeStable], name)
		}

		a.AddTemplate("lt", awssim.Launch{InstanceType: "r5.xlarge"})
		s.Pass(6 * time.Minute)
		assert.Equal(t, "r5.xlarge", s.Template("v$Latest").Labels[corev1.LabelInstanceTypeStable])
	})
}

func TestMixedTypesPromiseWhatAllHave(t *testing.T) {
	inAccount(t, func(t *testing.T, a account) {
		a.AddTemplate("lt", awssim.Launch{InstanceType: "t3.medium"})
		overrides := []awssim.Override{{InstanceType: "c5.2xlarge"}, {InstanceType: "r5.xlarge"}}
		a.add(awssim.Group{Name: "one", Template: awssim.TemplateRef{Name: "lt"}, Overrides: slices.Clone(overrides)})
		slices.Reverse(overrides)
		a.add(awssim.Group{Name: "other", Template: awssim.TemplateRef{Name: "lt"}, Overrides: overrides})
		s := a.serve(t)
		assert.Subset(t, amounts(s.Template("one").Status.Capacity), tags{"cpu": "4", "memory": "15155Mi"})
		assert.Equal(t, s.Template("one").Status, s.Template("other").Status)
	})
}

func TestAnUnknownTypeStaysInItsGroup(t *testing.T) {
	inAccount(t, func(t *testing.T, a account) {
		a.add(awssim.Group{Name: "good"})
		a.add(awssim.Group{Name: "unknown", InstanceType: "z9.huge"})
		a.add(awssim.Group{Name: "declared", InstanceType: "z9.huge", Tags: tags{templateTag + "resources/cpu": "4", templateTag + "resources/memory": "8 GiB"}})
		s := a.serve(t)
		assert.Equal(t, map[string][2]int{"good": {0, 10}, "unknown": {0, 0}, "declared": {0, 10}}, s.Bounds())
		assert.Contains(t, fmt.Sprint(s.GroupStatus("unknown").GetWarnings()), "z9.huge")
		assert.Equal(t, "8Gi", s.Template("declared").Status.Allocatable.Memory().String())
	})
}

func TestTags(t *testing.T) {
	inAccount(t, func(t *testing.T, a account) {
		a.add(awssim.Group{Name: "good", Tags: tags{
			templateTag + "taint/a": "x:NoSchedule", templateTag + "taint/b": ":NoSchedule", templateTag + "taint/c": "NoSchedule",
			templateTag + "label/example.com/team": "blue", templateTag + "resources/pods": "lots", "outrigger/price-per-hour": "0.5",
		}})
		a.add(awssim.Group{Name: "bad", Tags: tags{templateTag + "taint/d": "x:Nope"}})
		s := a.serve(t)
		good := s.GroupStatus("good")
		assert.Equal(t, []string{"a=x:NoSchedule", "b:NoSchedule", "c:NoSchedule"}, good.GetTemplate().GetTaints())
		assert.Equal(t, "blue", good.GetTemplate().GetLabels()["example.com/team"])
		assert.InDelta(t, 0.5, good.GetPricePerHour(), 0)
		require.Len(t, good.GetWarnings(), 1)
		assert.Contains(t, good.GetWarnings()[0], "resources/pods")
		assert.Contains(t, s.GroupStatus("bad").GetFrozenReason(), `"Nope"`)
		require.NoError(t, s.Increase("good", 1))
	})
}

func TestManagedNodeGroups(t *testing.T) {
	inAccount(t, func(t *testing.T, a account) {
		a.AddNodegroup("prod", "ng", awssim.Nodegroup{
			Labels: tags{"team": "eks"}, CapacityType: "SPOT", Tags: tags{templateTag + "resources/example.com/dongle": "2"},
			Taints: []awssim.NodegroupTaint{{Key: "valueless", Effect: "NO_EXECUTE"}},
		})
		a.add(awssim.Group{Name: "g", InstanceType: "p4d.24xlarge", Tags: tags{"eks:cluster-name": "prod", "eks:nodegroup-name": "ng", templateTag + "label/team": "asg"}})
		node := a.serve(t).Template("g")
		assert.Subset(t, node.Labels, tags{"team": "eks", "eks.amazonaws.com/nodegroup": "ng", "eks.amazonaws.com/capacityType": "SPOT"})
		assert.Equal(t, []corev1.Taint{{Key: "valueless", Effect: corev1.TaintEffectNoExecute}}, node.Spec.Taints)
		assert.Subset(t, amounts(node.Status.Allocatable), tags{"pods": "250", "example.com/dongle": "2"})
	})
}
