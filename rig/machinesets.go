package rig

import (
	"context"
	"net"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/machineset"
	"github.com/outrigger-autoscaler/outrigger/providers/machineset/machinesim"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

// MachineSets is a Site of OpenShift's MachineSets, with Machines of 4 CPUs and 16 GiB.
// Their Nodes spell a providerID with its scheme, whether or not the Machine does.
type MachineSets struct {
	*machinesim.Sim
	sets []machinesim.Set
}

// NewMachineSets makes a management cluster. Close it after the Rig.
func NewMachineSets(sets ...machinesim.Set) (MachineSets, error) {
	sim, err := machinesim.New(machinesim.OpenShift)
	for i := 0; i < len(sets) && err == nil; i++ {
		sets[i].API = machinesim.OpenShift
		err = sim.AddSet(sets[i])
	}
	return MachineSets{sim, sets}, err
}

// Serve implements Site.
func (s MachineSets) Serve(ctx context.Context, p *Process, listener net.Listener) error {
	return serve(ctx, p, listener, machineset.GPUs, func(providers.Cluster, Config) (providers.Provider, error) {
		config := s.Config()
		config.Transport = p.Reach(config.Transport)
		return machineset.Connect(ctx, machineset.Config{}, ClusterName, config)
	})
}

// Machines implements Site.
func (s MachineSets) Machines() (machines []Machine) {
	for _, set := range s.sets {
		members, _ := s.Sim.Machines(set.Name) // injected faults do not reach this client
		for _, member := range members {
			machine := Machine{Group: set.Name, Name: member.Name, CloudController: true}
			if member.Node != "" {
				machine.Node = func() *corev1.Node {
					node := kube.Node(member.Node, 4, 16<<30, nil)
					node.Spec.ProviderID = "ovirt://" + strings.TrimPrefix(member.ProviderID, "ovirt://")
					return node
				}
			}
			if !member.Deleting || member.Draining {
				machines = append(machines, machine)
			}
		}
	}
	return machines
}
