package aws

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
)

// maxBackoff keeps retries inside the autoscaler's 5 s. The SDK's own limit is 20 s.
const maxBackoff = 500 * time.Millisecond

// keyLife is how long keys that never expire are used before they are read again.
const keyLife = 10 * time.Second

// Connect makes a Provider that uses the standard AWS credential chain. The cluster's name may be empty.
func Connect(ctx context.Context, settings Config, cluster string) (*Provider, error) {
	profile := config.WithSharedConfigProfile(settings.Profile)
	sdk, err := config.LoadDefaultConfig(ctx, config.WithRegion(settings.Region), profile, config.WithEC2IMDSRegion())
	if err != nil {
		return nil, fmt.Errorf("finding the AWS region and credentials (is region or AWS_REGION set?): %w", err)
	}
	// The SDK reads keys from a file only once, and the file may be a Secret that is swapped.
	region := config.WithRegion(sdk.Region)
	sdk.Credentials = aws.NewCredentialsCache(aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		chain, err := config.LoadDefaultConfig(ctx, region, profile)
		if err != nil {
			return aws.Credentials{}, err
		}
		keys, err := chain.Credentials.Retrieve(ctx)
		if !keys.CanExpire {
			keys.CanExpire, keys.Expires = true, time.Now().Add(keyLife)
		}
		return keys, err
	}))
	return New(sdk, settings, cluster), nil
}

// New makes a Provider from SDK settings that are already loaded.
func New(sdk aws.Config, settings Config, cluster string) *Provider {
	sdk.Logger = logging.Nop{}
	sdk.Retryer = func() aws.Retryer { return retry.AddWithMaxBackoffDelay(retry.NewStandard(), maxBackoff) }
	redirect := func(service string, endpoint Endpoint, base **string, region *string) {
		for _, override := range settings.Overrides {
			if override.Service == service && override.Region == sdk.Region {
				endpoint, *region = override.URL, cmp.Or(override.SigningRegion, sdk.Region)
			}
		}
		if endpoint != "" {
			*base = new(string(endpoint))
		}
	}
	endpoints := settings.Endpoints
	if settings.RoleARN != "" {
		client := sts.NewFromConfig(sdk, func(o *sts.Options) { redirect("sts", endpoints.STS, &o.BaseEndpoint, &o.Region) })
		sdk.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(client, settings.RoleARN, func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName = "outrigger"
			if settings.ExternalID != "" {
				o.ExternalID = &settings.ExternalID
			}
		}))
	}
	p := &Provider{
		autoscaling: autoscaling.NewFromConfig(sdk, func(o *autoscaling.Options) {
			redirect("autoscaling", endpoints.AutoScaling, &o.BaseEndpoint, &o.Region)
		}),
		ec2:       ec2.NewFromConfig(sdk, func(o *ec2.Options) { redirect("ec2", endpoints.EC2, &o.BaseEndpoint, &o.Region) }),
		eks:       eks.NewFromConfig(sdk, func(o *eks.Options) { redirect("eks", endpoints.EKS, &o.BaseEndpoint, &o.Region) }),
		region:    sdk.Region,
		selectors: settings.Discover,
		named:     map[string]GroupConfig{},
		owner:     newOwnership(cluster, settings.Discover),
		histories: map[string]*history{},
	}
	for _, group := range settings.Groups {
		p.named[group.Name] = group
	}
	p.launches.life, p.matches.life, p.nodegroups.life = editableLife, editableLife, editableLife
	return p
}
