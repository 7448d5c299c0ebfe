package rig

import (
	"cmp"
	"context"
	"net"

	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal/redfishsim"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt/ovirtsim"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

// OVirt is a Site of VMs, whose kubelets register with no providerID.
type OVirt struct {
	*ovirtsim.Sim
	groups []ovirt.GroupConfig
}

// NewOVirt makes an engine that has each group's minimum of VMs.
func NewOVirt(timing ovirtsim.Timing, groups ...ovirt.GroupConfig) OVirt {
	o := OVirt{ovirtsim.New(timing), groups}
	for _, group := range groups {
		o.AddMembers(ClusterName, group.Name, group.Min)
	}
	return o
}

// Serve implements Site.
func (o OVirt) Serve(ctx context.Context, p *Process, listener net.Listener) error {
	return serve(ctx, p, listener, providers.GPUs{}, func(cluster providers.Cluster, config Config) (providers.Provider, error) {
		settings := o.Config(o.groups...)
		for i, group := range settings.Groups {
			settings.Groups[i].Max = *cmp.Or(config.max(group.Name), &group.Max)
		}
		settings.Transport = p.Reach(o.Sim)
		return ovirt.Connect(ctx, settings, ClusterName, "", cluster)
	})
}

// Machines implements Site.
func (o OVirt) Machines() (machines []Machine) {
	for _, group := range o.groups {
		for _, vm := range o.Members(ClusterName, group.Name) {
			machine := Machine{Group: group.Name, Name: vm.Name}
			if vm.Status == "up" {
				machine.Node = func() *corev1.Node {
					node := kube.Node(vm.Name, vm.Sockets*vm.Cores*vm.Threads, vm.Memory, group.Labels)
					node.Status.NodeInfo.SystemUUID = vm.ID
					return node
				}
			}
			machines = append(machines, machine)
		}
	}
	return machines
}

// Rack is a Site of bare-metal hosts in one group. Its machines are the hosts that have power.
type Rack struct {
	*redfishsim.Sim
	group baremetal.GroupConfig
}

// NewRack gives the group its hosts and credentials.
func NewRack(group baremetal.GroupConfig, hosts ...redfishsim.Host) (Rack, error) {
	sim := redfishsim.New()
	group.Credentials = &baremetal.Credentials{Fixed: &baremetal.Login{Username: redfishsim.Username, Password: redfishsim.Password}}
	for _, host := range hosts {
		entry := baremetal.HostConfig{Name: host.Name}
		if err := entry.BMC.UnmarshalText([]byte(sim.Add(host))); err != nil {
			return Rack{}, err
		}
		group.Hosts = append(group.Hosts, entry)
	}
	return Rack{sim, group}, nil
}

// Serve implements Site.
func (r Rack) Serve(ctx context.Context, p *Process, listener net.Listener) error {
	return serve(ctx, p, listener, providers.GPUs{}, func(cluster providers.Cluster, config Config) (providers.Provider, error) {
		group := r.group
		group.Max = cmp.Or(config.max(group.Name), group.Max)
		return baremetal.Connect(ctx, baremetal.Config{Groups: []baremetal.GroupConfig{group}, Transport: p.Reach(r.Sim)}, "", "", cluster)
	})
}

// Machines implements Site.
func (r Rack) Machines() (machines []Machine) {
	for _, host := range r.States() {
		machine := Machine{Group: r.group.Name, Name: host.Name}
		if host.Up {
			machine.Node = func() *corev1.Node {
				node := kube.Node(host.Name, host.Threads, int64(host.MemoryGiB)<<30, r.group.Labels)
				node.Status.NodeInfo.SystemUUID = host.UUID
				return node
			}
		}
		if host.On {
			machines = append(machines, machine)
		}
	}
	return machines
}
