package ovirt

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "github.com/ovirt/go-ovirt"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/fleet"
)

// A name is the prefix, a hyphen and 8 digits of the id, within the 63 characters of a host name.
const maxNamePrefix = 54

// Start implements fleet.Fleet: it creates the VM, or starts it, or notes that it has run.
func (e *engine) Start(ctx context.Context, pool string, machine fleet.Member) error {
	vm, err := e.own(ctx, pool, machine.ID)
	switch {
	case err != nil:
		return err
	case vm == nil && machine.Phase == fleet.Absent:
		return e.create(ctx, e.groups[pool], machine.ID)
	case vm != nil && machine.Goal == fleet.Stopping && phases[field(vm.Status())] == fleet.On:
		return e.setGoal(ctx, vm, fleet.Running)
	case vm == nil || vm.goal != fleet.Starting:
		return nil
	}
	switch phases[field(vm.Status())] {
	case fleet.Off:
		return e.powerOn(ctx, e.groups[pool], vm)
	case fleet.On:
		return e.setGoal(ctx, vm, fleet.Running)
	}
	return nil
}

func (e *engine) create(ctx context.Context, group *GroupConfig, id string) error {
	p := e.catalogue.Load().plans[group.Name]
	if p.err != nil {
		return p.err
	}
	request, err := e.describe(group, p, id)
	if err != nil {
		return providers.Errorf(providers.ErrInvalid, "%w", err)
	}
	if err = send(ctx, e.api, http.MethodPost, fmt.Sprint("/vms?clone=", group.CloneDisks), request, sdk.XMLVmWriteOne); err != nil {
		// The reply may have been lost, or another instance may have been first.
		if vm, _ := e.own(ctx, group.Name, id); vm != nil {
			return nil
		}
	}
	return err
}

// describe is the create call, which carries all that a later process needs to know.
func (e *engine) describe(group *GroupConfig, p *plan, id string) (*sdk.Vm, error) {
	prefix := notAlphanumeric.ReplaceAllString(cmp.Or(group.NamePrefix, e.clusterName+"-"+group.Name), "-")
	name := strings.ToLower(strings.TrimLeft(strings.TrimRight(prefix[:min(len(prefix), maxNamePrefix)], "-")+"-"+id[:8], "-"))
	script, err := group.render(name, scheme+id)
	if err != nil {
		return nil, err
	}
	initialization := sdk.NewInitializationBuilder().HostName(name)
	if script != "" {
		initialization.CustomScript(escaped(script))
	}
	vm := sdk.NewVmBuilder().Id(id).Name(name).
		Comment(escaped(mark{e.clusterName, e.prefix + group.Name, id, fleet.Starting}.String())).
		ClusterBuilder(sdk.NewClusterBuilder().Id(p.clusterID)).
		TemplateBuilder(sdk.NewTemplateBuilder().Id(p.templateID)).
		InitializationBuilder(initialization).
		// Inherited from a template, each of these would keep the VM from running or from being removed safely.
		DeleteProtected(false).Stateless(false).StartPaused(false)
	for i, diskID := range p.diskIDs {
		vm.DiskAttachmentsBuilderOfAny(*sdk.NewDiskAttachmentBuilder().DiskBuilder(sdk.NewDiskBuilder().Id(diskID).Alias(fmt.Sprint(diskAliasPrefix(id), i+1))))
	}
	if p.instanceTypeID != "" {
		vm.InstanceTypeBuilder(sdk.NewInstanceTypeBuilder().Id(p.instanceTypeID))
	}
	if group.CPU != nil {
		sockets, cores, threads := group.CPU.parts()
		vm.CpuBuilder(sdk.NewCpuBuilder().TopologyBuilder(sdk.NewCpuTopologyBuilder().Sockets(sockets).Cores(cores).Threads(threads)))
	}
	if group.Memory != nil {
		vm.Memory(p.memory)
	}
	return vm.Build()
}

func (e *engine) powerOn(ctx context.Context, group *GroupConfig, vm *ownVM) error {
	if err := e.joinAffinityGroups(ctx, group, vm); err != nil {
		return err
	}
	// A flag that is sent as false turns initialization off, so only the true one is sent.
	var action sdk.Action
	switch {
	case group.isCloudInit():
		action.SetUseCloudInit(true)
	case group.isIgnition():
		action.SetUseIgnition(true)
	}
	return send(ctx, e.api, http.MethodPost, vm.path+"/start", &action, sdk.XMLActionWriteOne)
}

func (e *engine) joinAffinityGroups(ctx context.Context, group *GroupConfig, vm *ownVM) error {
	p := e.catalogue.Load().plans[group.Name]
	if len(p.affinityPaths) < len(group.AffinityGroups) {
		return p.err
	}
	var member sdk.Vm
	member.SetId(vm.id)
	for _, path := range p.affinityPaths {
		// Joining twice is a fault, in words that depend on the engine's language.
		if err := send(ctx, e.api, http.MethodPost, path, &member, sdk.XMLVmWriteOne); err != nil {
			members, listErr := get(ctx, e.api, path, "vms", sdk.XMLVmReadMany)
			if listErr != nil || !slices.ContainsFunc(members.Slice(), func(other *sdk.Vm) bool { return field(other.Id()) == vm.id }) {
				return err
			}
		}
	}
	return nil
}
