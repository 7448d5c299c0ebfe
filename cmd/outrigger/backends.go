package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/aws"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal"
	"github.com/outrigger-autoscaler/outrigger/providers/machineset"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt"
	"github.com/outrigger-autoscaler/outrigger/server/cluster"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
)

// backendConfig is one entry of the config file's backends. It has exactly one kind's section.
type backendConfig struct {
	Name       string             `yaml:"name"`
	Prefix     string             `yaml:"prefix"`
	AWS        *aws.Config        `yaml:"aws"`
	OVirt      *ovirt.Config      `yaml:"ovirt"`
	BareMetal  *baremetal.Config  `yaml:"baremetal"`
	MachineSet *machineset.Config `yaml:"machineset"`
}

// kind is how one sort of back end is wired in.
type kind struct {
	name  string
	given bool
	gpus  providers.GPUs
	// fleet is for a kind that looks after its Nodes and keeps records in the cluster.
	fleet   bool
	connect func(ctx context.Context, in surroundings) (providers.Provider, error)
}

// surroundings are what a back end may need beyond its own section.
type surroundings struct {
	clusterName, prefix string
	cluster             cluster.Access
}

func (b *backendConfig) kinds() []kind {
	return []kind{
		{name: "aws", given: b.AWS != nil, gpus: aws.GPUs, connect: func(ctx context.Context, in surroundings) (providers.Provider, error) {
			return aws.Connect(ctx, *b.AWS, in.clusterName)
		}},
		{name: "ovirt", given: b.OVirt != nil, fleet: true, connect: func(ctx context.Context, in surroundings) (providers.Provider, error) {
			return ovirt.Connect(ctx, *b.OVirt, in.clusterName, in.prefix, in.cluster.Fleets)
		}},
		{name: "baremetal", given: b.BareMetal != nil, fleet: true, connect: func(ctx context.Context, in surroundings) (providers.Provider, error) {
			return baremetal.Connect(ctx, *b.BareMetal, in.clusterName, in.prefix, in.cluster.Fleets)
		}},
		{name: "machineset", given: b.MachineSet != nil, gpus: machineset.GPUs, connect: func(ctx context.Context, in surroundings) (providers.Provider, error) {
			return machineset.Connect(ctx, *b.MachineSet, in.clusterName, in.cluster.Config)
		}},
	}
}

func (b *backendConfig) given() []kind {
	return slices.DeleteFunc(b.kinds(), func(k kind) bool { return !k.given })
}

func (b *backendConfig) Validate() error {
	if len(b.given()) == 1 {
		return nil
	}
	var names []string
	for _, k := range b.kinds() {
		names = append(names, k.name)
	}
	return fmt.Errorf("give exactly one of these sections, with its settings: %s", strings.Join(names, ", "))
}

func (b *backendConfig) name() string { return cmp.Or(b.Name, b.given()[0].name) }

func (c *config) hasFleet() bool {
	return slices.ContainsFunc(c.Backends, func(b backendConfig) bool { return b.given()[0].fleet })
}

func connectBackends(ctx context.Context, settings *config, access cluster.Access) ([]groups.Backend, error) {
	var backends []groups.Backend
	for _, b := range settings.Backends {
		k := b.given()[0]
		provider, err := k.connect(ctx, surroundings{settings.ClusterName, b.Prefix, access})
		if err != nil {
			return nil, fmt.Errorf("back end %s: %w", b.name(), err)
		}
		backends = append(backends, groups.Backend{Name: b.name(), Prefix: b.Prefix, Provider: provider, GPUs: k.gpus})
	}
	return backends, nil
}
