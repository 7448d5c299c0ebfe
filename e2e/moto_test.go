//go:build e2e

package e2e

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
)

// startMoto gives an AWS that we did not write, with a group to name, a group to discover and a group to leave alone.
func startMoto(t *testing.T) (url string, client *autoscaling.Client) {
	address := harness.FreeAddress(t)
	harness.Start(t, harness.Command(t, harness.Tool(t, "moto_server"), "--host=127.0.0.1", "--port="+harness.Port(address))).WaitForPort(address)
	url = "http://" + address
	config := aws.Config{Region: harness.Region, BaseEndpoint: &url, Credentials: credentials.NewStaticCredentialsProvider("dummy", "dummy", "")}
	client, compute := autoscaling.NewFromConfig(config), ec2.NewFromConfig(config)

	images, err := compute.DescribeImages(t.Context(), &ec2.DescribeImagesInput{
		Filters: []ec2types.Filter{{Name: new("name"), Values: []string{"al2023-ami-2023*x86_64"}}},
	})
	require.NoError(t, err)
	require.NotEmpty(t, images.Images)
	image := images.Images[0].ImageId
	_, err = compute.CreateLaunchTemplate(t.Context(), &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: new("large"), LaunchTemplateData: &ec2types.RequestLaunchTemplateData{InstanceType: "m5.large", ImageId: image},
	})
	require.NoError(t, err)
	_, err = client.CreateLaunchConfiguration(t.Context(), &autoscaling.CreateLaunchConfigurationInput{
		LaunchConfigurationName: new("gpu"), InstanceType: new("g4dn.xlarge"), ImageId: image,
	})
	require.NoError(t, err)

	large := &types.LaunchTemplateSpecification{LaunchTemplateName: new("large"), Version: new("$Latest")}
	for _, group := range []autoscaling.CreateAutoScalingGroupInput{
		{AutoScalingGroupName: new("named"), LaunchConfigurationName: new("gpu")},
		{AutoScalingGroupName: new("foreign"), LaunchTemplate: large},
		{AutoScalingGroupName: new("tagged"), LaunchTemplate: large, Tags: []types.Tag{
			{Key: new(enabledTag), Value: new("true")}, {Key: new(labelTag + "pool"), Value: new("web")},
		}},
	} {
		group.MinSize, group.MaxSize, group.AvailabilityZones = new(int32(0)), new(int32(5)), []string{harness.Region + "a"}
		_, err := client.CreateAutoScalingGroup(t.Context(), &group)
		require.NoError(t, err)
	}
	return url, client
}

func TestDropInFlagsAgainstMoto(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	url, client := startMoto(t)
	provider := harness.Serve(t, "--cloud-provider=aws", "--cloud-config="+harness.ServiceOverrides(t, url), "--cluster-name=test",
		"--nodes=0:2:named", "--node-group-auto-discovery=asg:tag="+enabledTag)
	inMoto := func() (desired int, ids []string) {
		reply, err := client.DescribeAutoScalingGroups(ctx, &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{"tagged"}})
		require.NoError(t, err)
		for _, i := range reply.AutoScalingGroups[0].Instances {
			ids = append(ids, "aws:///"+*i.AvailabilityZone+"/"+*i.InstanceId)
		}
		return int(*reply.AutoScalingGroups[0].DesiredCapacity), ids
	}

	groups, err := provider.NodeGroups(ctx, &pb.NodeGroupsRequest{})
	require.NoError(t, err)
	maxima := map[string]int32{}
	for _, group := range groups.GetNodeGroups() {
		maxima[group.GetId()] = group.GetMaxSize()
	}
	require.Equal(t, map[string]int32{"named": 2, "tagged": 5}, maxima)

	large := templateNode(ctx, t, provider, "tagged")
	assert.Subset(t, large.Labels, map[string]string{"pool": "web", "node.kubernetes.io/instance-type": "m5.large", "kubernetes.io/os": "linux"})
	assert.Equal(t, "1930m", large.Status.Allocatable.Cpu().String())
	assert.EqualValues(t, 29, large.Status.Allocatable.Pods().Value())
	assert.EqualValues(t, 1, templateNode(ctx, t, provider, "named").Status.Allocatable.Name("nvidia.com/gpu", "").Value())

	require.NoError(t, increase(ctx, provider, "tagged", 3))
	_, launched := inMoto()
	require.Len(t, launched, 3)
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.ElementsMatch(t, launched, instanceIDs(ctx, t, provider, "tagged"))
	})

	require.NoError(t, deleteNode(ctx, provider, "tagged", &pb.ExternalGrpcNode{Name: "second", ProviderID: launched[1]}))
	desired, left := inMoto()
	assert.Equal(t, 2, desired)
	assert.ElementsMatch(t, []string{launched[0], launched[2]}, left)
}
