package aws

import (
	"cmp"
	"context"
	"maps"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// recipe is one way in which a group may launch: a template, and what an override changes in it.
type recipe struct {
	ref                               launchRef
	instanceType, image, requirements string
}

func (a *asg) recipes() []recipe {
	base := templateRef(a.LaunchTemplate)
	if name := aws.ToString(a.LaunchConfigurationName); name != "" {
		base = launchRef{configuration: name}
	} else if policy := a.MixedInstancesPolicy; policy != nil && policy.LaunchTemplate != nil {
		base = templateRef(policy.LaunchTemplate.LaunchTemplateSpecification)
	}
	var recipes []recipe
	for _, override := range a.overrides() {
		recipes = append(recipes, recipe{
			ref: cmp.Or(templateRef(override.LaunchTemplateSpecification), base), instanceType: aws.ToString(override.InstanceType),
			image: aws.ToString(override.ImageId), requirements: encodeRequirements(override.InstanceRequirements),
		})
	}
	if len(recipes) == 0 {
		return []recipe{{ref: base}}
	}
	return recipes
}

// catalogue is everything that was looked up about some groups' recipes.
type catalogue struct {
	launches map[launchRef]result[launch]
	images   map[string]result[image]
	matches  map[demand]result[[]string]
	types    map[string]result[ec2types.InstanceTypeInfo]
}

// launchFor applies the recipe's overrides.
func (c *catalogue) launchFor(r recipe) (launch, error) {
	found := c.launches[r.ref]
	merged := found.value
	merged.image = cmp.Or(r.image, merged.image)
	if r.instanceType != "" || r.requirements != "" {
		merged.instanceType, merged.requirements = r.instanceType, r.requirements
	}
	return merged, found.err
}

func (c *catalogue) demandOf(l launch) demand {
	return demand{l.requirements, c.images[l.image].value.architecture}
}

// lookUpCatalogue asks once for all the groups, so the number of calls does not grow with theirs.
func (p *Provider) lookUpCatalogue(ctx context.Context, groups []*asg, refresh bool) catalogue {
	var recipes []recipe
	var refs []launchRef
	for _, a := range groups {
		for _, r := range a.recipes() {
			recipes, refs = append(recipes, r), append(refs, r.ref)
		}
	}
	c := catalogue{launches: p.launches.load(ctx, refs, refresh, p.fetchLaunches)}

	var images, named []string
	var byRequirements []launch
	for _, r := range recipes {
		merged, _ := c.launchFor(r) // the group reports the error
		// An image given as resolve:ssm:… cannot be read with the stock autoscaler's permissions.
		if strings.HasPrefix(merged.image, "ami-") {
			images = append(images, merged.image)
		}
		if merged.instanceType != "" {
			named = append(named, merged.instanceType)
		} else if merged.requirements != "" {
			byRequirements = append(byRequirements, merged)
		}
	}
	fetchTypes := inBatches(100, "instance type", p.fetchTypes)
	var both sync.WaitGroup
	both.Go(func() { c.images = p.images.load(ctx, images, refresh, inBatches(100, "image", p.fetchImages)) })
	both.Go(func() { c.types = p.types.load(ctx, named, refresh, fetchTypes) })
	both.Wait()

	var demands []demand
	for _, l := range byRequirements {
		demands = append(demands, c.demandOf(l))
	}
	c.matches = p.matches.load(ctx, demands, refresh, oneByOne(p.fetchMatches))
	var matched []string
	for _, match := range c.matches {
		matched = append(matched, match.value...)
	}
	maps.Copy(c.types, p.types.load(ctx, matched, refresh, fetchTypes))
	return c
}
