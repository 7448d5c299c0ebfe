package awssim_test

import (
	"fmt"
	"net/http/httptest"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
)

func TestGroupsAreFilteredAndPagedOverASocket(t *testing.T) {
	sim := awssim.New()
	for i := range 120 {
		sim.AddGroup(awssim.Group{
			Name: fmt.Sprint("g", i), Tags: map[string]string{"on": "<&>", "odd": fmt.Sprint(i % 2)},
			Overrides: []awssim.Override{{Requirements: &awssim.Requirements{MinCPU: 8}}}, Desired: 1,
		})
	}
	server := httptest.NewServer(sim)
	defer server.Close()
	config := sim.Config()
	config.BaseEndpoint, config.HTTPClient = &server.URL, server.Client()

	pages := autoscaling.NewDescribeAutoScalingGroupsPaginator(autoscaling.NewFromConfig(config), &autoscaling.DescribeAutoScalingGroupsInput{
		Filters: []types.Filter{{Name: new("tag-key"), Values: []string{"on"}}, {Name: new("tag:odd"), Values: []string{"1"}}},
	})
	var groups []types.AutoScalingGroup
	for pages.HasMorePages() {
		page, err := pages.NextPage(t.Context())
		require.NoError(t, err)
		groups = append(groups, page.AutoScalingGroups...)
	}
	require.Len(t, groups, 60)
	require.Equal(t, 2, sim.Calls())
	require.Equal(t, "<&>", *groups[0].Tags[1].Value)
	require.EqualValues(t, 8, *groups[0].MixedInstancesPolicy.LaunchTemplate.Overrides[0].InstanceRequirements.VCpuCount.Min)
	require.Equal(t, "m5.2xlarge", *groups[0].Instances[0].InstanceType)
}

func TestEC2DescribesTemplatesTypesAndImages(t *testing.T) {
	sim := awssim.New()
	sim.AddTemplate("t", awssim.Launch{}, awssim.Launch{}, awssim.Launch{
		Cores: 2, Volumes: map[string]int{"/dev/xvda": 80}, Requirements: &awssim.Requirements{MinMemoryMiB: 4096},
	})
	client := ec2.NewFromConfig(sim.Config())

	versions, err := client.DescribeLaunchTemplateVersions(t.Context(), &ec2.DescribeLaunchTemplateVersionsInput{Versions: []string{"$Latest", "$Default"}})
	require.NoError(t, err)
	require.Len(t, versions.LaunchTemplateVersions, 2)
	newest := versions.LaunchTemplateVersions[0].LaunchTemplateData
	require.EqualValues(t, 2, *newest.CpuOptions.CoreCount)
	require.EqualValues(t, 80, *newest.BlockDeviceMappings[0].Ebs.VolumeSize)
	require.EqualValues(t, 4096, *newest.InstanceRequirements.MemoryMiB.Min)

	kinds, err := client.DescribeInstanceTypes(t.Context(), &ec2.DescribeInstanceTypesInput{InstanceTypes: []ec2types.InstanceType{"p4d.24xlarge", "inf2.xlarge"}})
	require.NoError(t, err)
	require.Len(t, kinds.InstanceTypes[0].NetworkInfo.NetworkCards, 4)
	require.EqualValues(t, 8, *kinds.InstanceTypes[0].GpuInfo.Gpus[0].Count)
	require.EqualValues(t, 1, *kinds.InstanceTypes[1].NeuronInfo.NeuronDevices[0].Count)
	_, err = client.DescribeInstanceTypes(t.Context(), &ec2.DescribeInstanceTypesInput{InstanceTypes: []ec2types.InstanceType{"m5.large", "m0.none"}})
	require.ErrorContains(t, err, "InvalidInstanceType")

	images, err := client.DescribeImages(t.Context(), &ec2.DescribeImagesInput{
		Filters: []ec2types.Filter{{Name: new("image-id"), Values: []string{"ami-bottlerocket", "ami-gone"}}},
	})
	require.NoError(t, err)
	require.Len(t, images.Images, 1)
	require.Len(t, images.Images[0].BlockDeviceMappings, 2)

	matches, err := client.GetInstanceTypesFromInstanceRequirements(t.Context(), &ec2.GetInstanceTypesFromInstanceRequirementsInput{
		ArchitectureTypes: []ec2types.ArchitectureType{"x86_64"}, VirtualizationTypes: []ec2types.VirtualizationType{"hvm"},
		InstanceRequirements: &ec2types.InstanceRequirementsRequest{
			VCpuCount: &ec2types.VCpuCountRangeRequest{Min: new(int32(8))}, MemoryMiB: &ec2types.MemoryMiBRequest{Min: new(int32(100_000))},
		},
	})
	require.NoError(t, err)
	require.Len(t, matches.InstanceTypes, 2)
}

func TestEveryServiceRefusesInItsOwnWords(t *testing.T) {
	for _, c := range []struct {
		action, denied, throttled string
		call                      func(*awssim.Sim) error
	}{
		{"DescribeLaunchConfigurations", "AccessDenied:", "Throttling:", func(sim *awssim.Sim) error {
			_, err := autoscaling.NewFromConfig(noRetries(sim)).DescribeLaunchConfigurations(t.Context(), nil)
			return err
		}},
		{"DescribeImages", "UnauthorizedOperation:", "RequestLimitExceeded:", func(sim *awssim.Sim) error {
			_, err := ec2.NewFromConfig(noRetries(sim)).DescribeImages(t.Context(), nil)
			return err
		}},
		{"DescribeNodegroup", "AccessDeniedException:", "TooManyRequestsException:", func(sim *awssim.Sim) error {
			_, err := eks.NewFromConfig(noRetries(sim)).DescribeNodegroup(t.Context(), &eks.DescribeNodegroupInput{ClusterName: new("c"), NodegroupName: new("n")})
			return err
		}},
		{"AssumeRole", "AccessDenied:", "Throttling:", func(sim *awssim.Sim) error {
			_, err := sts.NewFromConfig(noRetries(sim)).AssumeRole(t.Context(), &sts.AssumeRoleInput{RoleArn: new("arn:aws:iam::1:role/r"), RoleSessionName: new("s")})
			return err
		}},
	} {
		t.Run(c.action, func(t *testing.T) {
			sim := awssim.New()
			sim.AddNodegroup("c", "n", awssim.Nodegroup{Taints: []awssim.NodegroupTaint{{Key: "k", Effect: "NO_SCHEDULE"}}})
			require.NoError(t, c.call(sim))
			sim.Before(c.action, func() { sim.Deny(c.action) })
			require.ErrorContains(t, c.call(sim), c.denied)
			sim.Throttle(true)
			require.ErrorContains(t, c.call(sim), c.throttled)
			require.Equal(t, 3, sim.Calls(c.action))
		})
	}
}
