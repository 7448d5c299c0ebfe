package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"go.uber.org/zap"
	"k8s.io/client-go/rest"

	"github.com/outrigger-autoscaler/outrigger/internal/textfile"
	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/aws"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal"
	"github.com/outrigger-autoscaler/outrigger/providers/machineset"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt"
	"github.com/outrigger-autoscaler/outrigger/server"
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

	// credentials is what readCredentials gave when the config was loaded, so that new ones count as an edit.
	credentials string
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
	workload            *rest.Config
	fleets              providers.Cluster
}

func (b *backendConfig) kinds() []kind {
	return []kind{
		{name: "aws", given: b.AWS != nil, gpus: aws.GPUs, connect: func(ctx context.Context, in surroundings) (providers.Provider, error) {
			return aws.Connect(ctx, *b.AWS, in.clusterName)
		}},
		{name: "ovirt", given: b.OVirt != nil, fleet: true, connect: func(ctx context.Context, in surroundings) (providers.Provider, error) {
			return ovirt.Connect(ctx, *b.OVirt, in.clusterName, in.prefix, in.fleets)
		}},
		{name: "baremetal", given: b.BareMetal != nil, fleet: true, connect: func(ctx context.Context, in surroundings) (providers.Provider, error) {
			return baremetal.Connect(ctx, *b.BareMetal, in.clusterName, in.prefix, in.fleets)
		}},
		{name: "machineset", given: b.MachineSet != nil, gpus: machineset.GPUs, connect: func(ctx context.Context, in surroundings) (providers.Provider, error) {
			return machineset.Connect(ctx, *b.MachineSet, in.clusterName, in.workload)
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

// readCredentials reads those that a back end takes in only when it connects. Connecting reports any error.
func (b *backendConfig) readCredentials() string {
	if b.MachineSet == nil || b.MachineSet.Kubeconfig == "" {
		return ""
	}
	text, _ := textfile.Read(b.MachineSet.Kubeconfig)
	return text
}

func (b *backendConfig) name() string { return cmp.Or(b.Name, b.given()[0].name) }

func (b *backendConfig) connect(ctx context.Context, clusterName string, access cluster.Access) (backend groups.Backend, err error) {
	k, in := b.given()[0], surroundings{clusterName: clusterName, prefix: b.Prefix, workload: access.Config}
	if k.fleet && access.ForFleets != nil {
		in.fleets, err = access.ForFleets(ctx)
	}
	backend = groups.Backend{Name: b.name(), Prefix: b.Prefix, GPUs: k.gpus}
	if err == nil {
		backend.Provider, err = k.connect(ctx, in)
	}
	if err != nil {
		return backend, fmt.Errorf("back end %s: %w", b.name(), err)
	}
	return backend, nil
}

// connect gives the options of a server that has no listener yet.
func (c *config) connect(ctx context.Context, log *zap.Logger) (options server.Options, err error) {
	options = server.Options{Polling: c.Polling, Steering: c.Groups, Log: log}
	if options.Cluster, err = cluster.Connect(ctx, c.Kubeconfig, c.LeaseNamespace, log); err != nil {
		return options, err
	}
	for _, b := range c.Backends {
		backend, err := b.connect(ctx, c.ClusterName, options.Cluster)
		if err != nil {
			return options, err
		}
		options.Backends = append(options.Backends, backend)
	}
	return options, nil
}
