package aws

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

const (
	latestVersion  = "$Latest"
	defaultVersion = "$Default"
	// Above this many templates, listing the account's is cheaper than asking for each, unless it has very many more.
	fewTemplates = 3
	fewPages     = 5
)

// launchRef names a launch configuration, or a version of a launch template.
type launchRef struct{ configuration, id, name, version string }

func (r launchRef) String() string { return cmp.Or(r.configuration, r.name, r.id) }

func templateRef(spec *types.LaunchTemplateSpecification) launchRef {
	if spec == nil {
		return launchRef{}
	}
	return launchRef{id: aws.ToString(spec.LaunchTemplateId), name: aws.ToString(spec.LaunchTemplateName), version: cmp.Or(aws.ToString(spec.Version), defaultVersion)}
}

// launch is what a template or configuration says about the size of an instance.
type launch struct {
	instanceType, image string
	requirements        string
	cores, threads      int32
	volumes             map[string]int32 // GiB by device
	version             string
}

func (p *Provider) fetchLaunches(ctx context.Context, refs []launchRef) map[launchRef]result[launch] {
	configurations := slices.DeleteFunc(slices.Clone(refs), func(ref launchRef) bool { return ref.configuration == "" })
	results := inBatches(50, "launch configuration", p.fetchConfigurations)(ctx, configurations)
	if len(refs)-len(configurations) > fewTemplates {
		p.scanAccountTemplates(ctx, refs, results)
	}
	rest := slices.DeleteFunc(slices.Clone(refs), func(ref launchRef) bool { _, found := results[ref]; return found })
	maps.Copy(results, oneByOne(p.fetchTemplate)(ctx, rest))
	return results
}

func (p *Provider) fetchConfigurations(ctx context.Context, refs []launchRef) (map[launchRef]launch, error) {
	query := &autoscaling.DescribeLaunchConfigurationsInput{}
	for _, ref := range refs {
		query.LaunchConfigurationNames = append(query.LaunchConfigurationNames, ref.configuration)
	}
	launches := map[launchRef]launch{}
	for pages := autoscaling.NewDescribeLaunchConfigurationsPaginator(p.autoscaling, query); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, translate("autoscaling:DescribeLaunchConfigurations", err)
		}
		for _, described := range page.LaunchConfigurations {
			found := launch{instanceType: aws.ToString(described.InstanceType), image: aws.ToString(described.ImageId), volumes: map[string]int32{}}
			for _, mapping := range described.BlockDeviceMappings {
				if mapping.Ebs != nil {
					found.volumes[aws.ToString(mapping.DeviceName)] = aws.ToInt32(mapping.Ebs.VolumeSize)
				}
			}
			launches[launchRef{configuration: aws.ToString(described.LaunchConfigurationName)}] = found
		}
	}
	return launches, nil
}

// scanAccountTemplates finds those of refs that are some template's latest or default version.
func (p *Provider) scanAccountTemplates(ctx context.Context, refs []launchRef, results map[launchRef]result[launch]) {
	query := &ec2.DescribeLaunchTemplateVersionsInput{Versions: []string{latestVersion, defaultVersion}, MaxResults: new(int32(200))}
	var versions []ec2types.LaunchTemplateVersion
	// Pages come one after another, so each must stand for several calls.
	complete, mostPages := false, max(fewPages, len(refs)/parallelCalls)
	for pages, count := ec2.NewDescribeLaunchTemplateVersionsPaginator(p.ec2, query), 0; !complete && count < mostPages; count++ {
		page, err := pages.NextPage(ctx)
		if err != nil {
			break // each template is then asked for, and gets its own error
		}
		versions, complete = append(versions, page.LaunchTemplateVersions...), !pages.HasMorePages()
	}
	slices.SortFunc(versions, func(a, b ec2types.LaunchTemplateVersion) int {
		return cmp.Compare(aws.ToInt64(a.VersionNumber), aws.ToInt64(b.VersionNumber))
	})
	byTemplate := map[launchRef][]launchRef{}
	for _, ref := range refs {
		template := launchRef{id: ref.id}
		if ref.id == "" {
			template.name = ref.name
		}
		byTemplate[template] = append(byTemplate[template], ref)
	}
	for _, version := range versions {
		found, isDefault := launchOf(version), aws.ToBool(version.DefaultVersion)
		for _, ref := range slices.Concat(byTemplate[launchRef{id: aws.ToString(version.LaunchTemplateId)}], byTemplate[launchRef{name: aws.ToString(version.LaunchTemplateName)}]) {
			// Nothing marks the latest: it is the highest, and a default is that only if no page is missing.
			if ref.version == found.version || ref.version == defaultVersion && isDefault || ref.version == latestVersion && (complete || !isDefault) {
				results[ref] = result[launch]{value: found}
			}
		}
	}
}

func (p *Provider) fetchTemplate(ctx context.Context, ref launchRef) (launch, error) {
	query := &ec2.DescribeLaunchTemplateVersionsInput{Versions: []string{ref.version}}
	switch {
	case ref.id != "":
		query.LaunchTemplateId = &ref.id
	case ref.name != "":
		query.LaunchTemplateName = &ref.name
	default:
		return launch{}, providers.Errorf(providers.ErrNotFound, "the group has no launch template or configuration")
	}
	reply, err := p.ec2.DescribeLaunchTemplateVersions(ctx, query)
	if err != nil {
		return launch{}, translate("ec2:DescribeLaunchTemplateVersions", err)
	}
	if len(reply.LaunchTemplateVersions) == 0 {
		return launch{}, providers.Errorf(providers.ErrNotFound, "launch template %s has no version %s", ref, ref.version)
	}
	return launchOf(reply.LaunchTemplateVersions[0]), nil
}

func launchOf(version ec2types.LaunchTemplateVersion) launch {
	data := cmp.Or(version.LaunchTemplateData, &ec2types.ResponseLaunchTemplateData{})
	found := launch{
		instanceType: string(data.InstanceType), image: aws.ToString(data.ImageId), requirements: encodeRequirements(data.InstanceRequirements),
		volumes: map[string]int32{}, version: strconv.FormatInt(aws.ToInt64(version.VersionNumber), 10),
	}
	if options := data.CpuOptions; options != nil {
		found.cores, found.threads = aws.ToInt32(options.CoreCount), aws.ToInt32(options.ThreadsPerCore)
	}
	for _, mapping := range data.BlockDeviceMappings {
		if mapping.Ebs != nil {
			found.volumes[aws.ToString(mapping.DeviceName)] = aws.ToInt32(mapping.Ebs.VolumeSize)
		}
	}
	return found
}
