package aws

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	asgtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// image is what an AMI decides about a Node.
type image struct {
	architecture types.ArchitectureType
	windows      bool
	// kubeletDevice is the volume that holds pods' ephemeral storage.
	kubeletDevice string
	volumes       map[string]int32 // GiB by device
}

// fetchImages filters instead of naming the images, so that a deregistered one does not fail the call.
func (p *Provider) fetchImages(ctx context.Context, ids []string) (map[string]image, error) {
	reply, err := p.ec2.DescribeImages(ctx, &ec2.DescribeImagesInput{
		Filters: []types.Filter{{Name: new("image-id"), Values: ids}}, IncludeDeprecated: new(true),
	})
	if err != nil {
		return nil, translate("ec2:DescribeImages", err)
	}
	images := map[string]image{}
	for _, described := range reply.Images {
		found := image{
			architecture: types.ArchitectureType(described.Architecture), windows: strings.EqualFold(string(described.Platform), "windows"),
			kubeletDevice: aws.ToString(described.RootDeviceName), volumes: map[string]int32{},
		}
		if strings.HasPrefix(aws.ToString(described.Name), "bottlerocket") {
			found.kubeletDevice = "/dev/xvdb"
		}
		for _, mapping := range described.BlockDeviceMappings {
			if mapping.Ebs != nil {
				found.volumes[aws.ToString(mapping.DeviceName)] = aws.ToInt32(mapping.Ebs.VolumeSize)
			}
		}
		images[aws.ToString(described.ImageId)] = found
	}
	return images, nil
}

func (p *Provider) fetchTypes(ctx context.Context, names []string) (map[string]types.InstanceTypeInfo, error) {
	query := &ec2.DescribeInstanceTypesInput{}
	for _, name := range names {
		query.InstanceTypes = append(query.InstanceTypes, types.InstanceType(name))
	}
	infos := map[string]types.InstanceTypeInfo{}
	for pages := ec2.NewDescribeInstanceTypesPaginator(p.ec2, query); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if strings.HasPrefix(errorCode(err), "InvalidInstanceType") {
			return p.fetchTypesInHalves(ctx, names)
		}
		if err != nil {
			return nil, translate("ec2:DescribeInstanceTypes", err)
		}
		for _, info := range page.InstanceTypes {
			infos[string(info.InstanceType)] = info
		}
	}
	return infos, nil
}

// fetchTypesInHalves gets past an unknown name, which fails the call for all the others.
func (p *Provider) fetchTypesInHalves(ctx context.Context, names []string) (map[string]types.InstanceTypeInfo, error) {
	infos := map[string]types.InstanceTypeInfo{}
	if len(names) == 1 {
		return infos, nil
	}
	for half := range slices.Chunk(names, (len(names)+1)/2) {
		found, err := p.fetchTypes(ctx, half)
		if err != nil {
			return nil, err
		}
		maps.Copy(infos, found)
	}
	return infos, nil
}

// demand asks which instance types meet some requirements.
type demand struct {
	requirements string
	architecture types.ArchitectureType // empty if the image is unknown
}

// encodeRequirements makes a key. The SDK has three types for requirements, with the same field names.
func encodeRequirements[R asgtypes.InstanceRequirements | types.InstanceRequirements](requirements *R) string {
	if requirements == nil {
		return ""
	}
	encoded, _ := json.Marshal(requirements) // plain data cannot fail
	return string(encoded)
}

func (p *Provider) fetchMatches(ctx context.Context, wanted demand) ([]string, error) {
	query := &ec2.GetInstanceTypesFromInstanceRequirementsInput{
		ArchitectureTypes: []types.ArchitectureType{wanted.architecture}, VirtualizationTypes: []types.VirtualizationType{types.VirtualizationTypeHvm},
	}
	if wanted.architecture == "" {
		query.ArchitectureTypes = []types.ArchitectureType{types.ArchitectureTypeX8664, types.ArchitectureTypeArm64}
	}
	if err := json.Unmarshal([]byte(wanted.requirements), &query.InstanceRequirements); err != nil {
		return nil, err
	}
	var names []string
	for pages := ec2.NewGetInstanceTypesFromInstanceRequirementsPaginator(p.ec2, query); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, translate("ec2:GetInstanceTypesFromInstanceRequirements", err)
		}
		for _, match := range page.InstanceTypes {
			names = append(names, aws.ToString(match.InstanceType))
		}
	}
	if len(names) == 0 {
		return nil, providers.Errorf(providers.ErrNotFound, "no instance type meets the group's instance requirements")
	}
	return names, nil
}
