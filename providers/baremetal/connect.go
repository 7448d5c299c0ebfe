// Package baremetal scales groups of installed hosts by powering them on and off, over Redfish or IPMI.
package baremetal

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/outrigger-autoscaler/outrigger/internal/providerid"
	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/fleet"
)

const (
	scheme = providerid.BareMetal
	// Each host has its own BMC, so there is no shared service to spare, and one that hangs holds a step for long.
	defaultParallelism = 20
)

// Connect checks the settings and their files. It calls no BMC.
func Connect(_ context.Context, settings Config, _, prefix string, cluster providers.Cluster) (providers.Provider, error) {
	if cluster == nil {
		return nil, errors.New("bare metal needs cluster access: give --kubeconfig or a service account that may " +
			"list, watch, patch and delete nodes, and get, create and update configmaps in its namespace")
	}
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	r := &racks{groups: map[string]*group{}, hosts: map[string]*host{}}
	options := fleet.Options{Name: "baremetal/" + prefix, Pace: settings.Pace, Cluster: cluster}
	options.Pace.Parallelism = cmp.Or(settings.Parallelism, defaultParallelism)
	devices := map[string]*device{}
	for _, listed := range settings.Groups {
		g := &group{GroupConfig: listed}
		for _, config := range listed.Hosts {
			config.Access = config.or(listed.Access).or(settings.Access)
			if err := config.checkFiles(); err != nil {
				return nil, fmt.Errorf("host %s: %w", config.Name, err)
			}
			name := config.BMC.device()
			if devices[name] == nil {
				devices[name] = newDevice()
			}
			h := &host{HostConfig: config, device: devices[name], driver: &redfishDriver{address: config.BMC, tls: config.TLS, transport: settings.Transport}}
			if config.BMC.protocol == ipmi {
				h.driver = &ipmiDriver{address: config.BMC}
			}
			g.hosts, r.hosts[h.id()] = append(g.hosts, h), h
		}
		r.groups[g.Name], options.Pools = g, append(options.Pools, g.Name)
	}
	r.background, r.cancel = context.WithCancel(context.Background())
	return provider{fleet.New(r, options), r}, nil
}

func (h *HostConfig) checkFiles() error {
	if h.Maintenance {
		return nil // its Secret may be gone with it
	}
	_, credentialsErr := h.Credentials.read()
	_, tlsErr := h.TLS.config()
	return cmp.Or(credentialsErr, tlsErr)
}

type provider struct {
	*fleet.Adapter
	racks *racks
}

// Close ends the steps and reads under way.
func (p provider) Close() error {
	p.racks.cancel()
	defer p.racks.probes.Wait()
	return p.Adapter.Close()
}
