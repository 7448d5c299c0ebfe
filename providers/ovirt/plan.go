package ovirt

import (
	"cmp"
	"fmt"

	sdk "github.com/ovirt/go-ovirt"
	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

const mebibyte = 1 << 20

// plan is a group's settings in the engine's terms: what its next VM is made of.
type plan struct {
	clusterID, templateID, instanceTypeID string
	diskIDs                               []string
	// affinityPaths are the member lists of its affinity groups.
	affinityPaths []string

	arch                    string
	cpus, memory, bootBytes int64
	// err says why no VM can be made.
	err error
}

var architectures = map[sdk.Architecture]string{"x86_64": "amd64", "aarch64": "arm64", "ppc64": "ppc64le", "s390x": "s390x"}

func (p *plan) resolve(l *lookup, group *GroupConfig) error {
	clusters, err := list(l, "/clusters", "clusters", sdk.XMLClusterReadMany)
	if err != nil {
		return err
	}
	cluster, err := only(matching(clusters.Slice(), group.Cluster), "cluster", group.Cluster)
	if err != nil {
		return err
	}
	templates, err := list(l, "/templates", "templates", sdk.XMLTemplateReadMany)
	if err != nil {
		return err
	}
	template, err := pickTemplate(templates.Slice(), clusters.Slice(), cluster, group)
	if err != nil {
		return err
	}
	p.clusterID, p.templateID = field(cluster.Id()), field(template.Id())
	p.arch = cmp.Or(architectures[field(part(cluster.Cpu()).Architecture())], "amd64")
	if err := p.resolveDisks(l); err != nil {
		return err
	}
	if err := p.resolveSize(l, group, template); err != nil {
		return err
	}
	return p.resolveAffinity(l, group)
}

func (p *plan) resolveDisks(l *lookup) error {
	attachments, err := list(l, "/templates/"+p.templateID+"/diskattachments?follow=disk", "disk_attachments", sdk.XMLDiskAttachmentReadMany)
	if err != nil {
		return err
	}
	for _, attachment := range attachments.Slice() {
		disk := part(attachment.Disk())
		if p.diskIDs = append(p.diskIDs, field(disk.Id())); field(attachment.Bootable()) {
			p.bootBytes = field(disk.ProvisionedSize())
		}
	}
	return nil
}

func (p *plan) resolveSize(l *lookup, group *GroupConfig, template *sdk.Template) error {
	cpus, memory := countCPUs(part(template.Cpu())), field(template.Memory())
	if group.InstanceType != "" {
		types, err := list(l, "/instancetypes", "instance_types", sdk.XMLInstanceTypeReadMany)
		if err != nil {
			return err
		}
		size, err := only(matching(types.Slice(), group.InstanceType), "instanceType", group.InstanceType)
		if err != nil {
			return err
		}
		p.instanceTypeID, cpus, memory = field(size.Id()), countCPUs(part(size.Cpu())), field(size.Memory())
	}
	if group.CPU != nil {
		cpus = group.CPU.count()
	}
	if group.Memory != nil {
		memory = group.Memory.Value() / mebibyte * mebibyte // as the engine rounds it
	}
	p.cpus, p.memory = cpus, memory
	return nil
}

func (p *plan) resolveAffinity(l *lookup, group *GroupConfig) error {
	path := "/clusters/" + p.clusterID + "/affinitygroups"
	for _, wanted := range group.AffinityGroups {
		all, err := list(l, path, "affinity_groups", sdk.XMLAffinityGroupReadMany)
		if err != nil {
			return err
		}
		found, err := only(matching(all.Slice(), wanted), "affinityGroups", wanted)
		if err != nil {
			return err
		}
		p.affinityPaths = append(p.affinityPaths, path+"/"+field(found.Id())+"/vms")
	}
	return nil
}

func countCPUs(cpu *sdk.Cpu) int64 {
	topology := part(cpu.Topology())
	return max(field(topology.Sockets()), 1) * max(field(topology.Cores()), 1) * max(field(topology.Threads()), 1)
}

func (p *plan) key() string {
	return fmt.Sprintf("ovirt/%s/%dcpu/%dMi/%dMi", p.arch, p.cpus, p.memory/mebibyte, p.bootBytes/mebibyte)
}

func (p *plan) shapes() []providers.Shape {
	if p.memory == 0 {
		return nil
	}
	return []providers.Shape{{Key: p.key(), Capacity: providers.Capacity(p.cpus, p.memory, p.bootBytes)}}
}

// shapeOf keeps a VM that was resized, or made from an older template, from teaching us what the next will be like.
func (p *plan) shapeOf(vm *sdk.Vm) providers.Shape {
	if field(part(vm.OriginalTemplate()).Id()) != p.templateID || countCPUs(part(vm.Cpu())) != p.cpus || field(vm.Memory()) != p.memory {
		return providers.Shape{}
	}
	return providers.Shape{Key: p.key()}
}

func (p *plan) labels() map[string]string {
	if p.arch == "" {
		return nil
	}
	return map[string]string{corev1.LabelOSStable: "linux", corev1.LabelArchStable: p.arch}
}
