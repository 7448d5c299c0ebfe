package ovirt

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	sdk "github.com/ovirt/go-ovirt"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/fleet"
)

// Any other status, or none, is fleet.Unknown.
var phases = map[sdk.VmStatus]fleet.Phase{
	sdk.VMSTATUS_IMAGE_LOCKED:       fleet.Preparing,
	sdk.VMSTATUS_DOWN:               fleet.Off,
	sdk.VMSTATUS_WAIT_FOR_LAUNCH:    fleet.Changing,
	sdk.VMSTATUS_POWERING_UP:        fleet.Changing,
	sdk.VMSTATUS_POWERING_DOWN:      fleet.Changing,
	sdk.VMSTATUS_SAVING_STATE:       fleet.Changing,
	sdk.VMSTATUS_RESTORING_STATE:    fleet.Changing,
	sdk.VMSTATUS_UP:                 fleet.On,
	sdk.VMSTATUS_MIGRATING:          fleet.On,
	sdk.VMSTATUS_REBOOT_IN_PROGRESS: fleet.On,
}

// Pools implements fleet.Fleet with one listing, which is never paged: pages can skip a VM.
func (e *engine) Pools(ctx context.Context, names []string, _ map[string]bool) ([]fleet.Pool, error) {
	refreshed := make(chan *catalogue, 1)
	go func() { refreshed <- e.refreshCatalogue(ctx) }()
	// Every write reads its group first, and must not pay for the VMs of all others.
	search, whole := searchForMarks(e.clusterName), len(names) != 1 || len(e.names) == 1
	if !whole {
		search = searchForMarks(e.clusterName, "group="+e.prefix+names[0])
	}
	vms, err := get(ctx, e.api, search, "vms", sdk.XMLVmReadMany)
	current := <-refreshed
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	e.catalogue.Store(current)

	plans := current.plans
	members, warnings := map[string][]fleet.Member{}, map[string][]string{}
	for _, vm := range vms.Slice() {
		m, err := markOf(vm)
		if !strings.EqualFold(m.cluster, e.clusterName) {
			continue
		}
		group, prefixed := strings.CutPrefix(m.group, e.prefix)
		if !prefixed || e.groups[group] == nil {
			group = e.names[0] // the warning has to show somewhere
			if err == nil {
				err = fmt.Errorf("its mark names group %.70q, which this back end does not have", m.group)
			}
		}
		if m.cluster != e.clusterName {
			err = fmt.Errorf("its mark names cluster %q, in another letter case", m.cluster)
		}
		if err != nil {
			warnings[group] = append(warnings[group], fmt.Sprintf("VM %s is left alone: %v", field(vm.Name()), err))
			continue
		}
		id := strings.ToLower(m.vm)
		members[group] = append(members[group], fleet.Member{
			ID: id, UUID: id, NodeName: field(vm.Name()), Goal: m.goal, Phase: phases[field(vm.Status())], Shape: plans[group].shapeOf(vm),
		})
	}

	// Only a whole listing shows every mark that is amiss.
	if whole {
		e.warnings.Store(&warnings)
	} else if last := e.warnings.Load(); last != nil {
		warnings = *last
	}

	pools := make([]fleet.Pool, len(names))
	for i, name := range names {
		settings, plan := e.groups[name], plans[name]
		pools[i] = fleet.Pool{Scheme: scheme, Members: members[name], Group: providers.Group{
			Name: name, Min: settings.Min, Max: settings.Max, Declared: settings.Declared,
			Shapes: plan.shapes(), Labels: plan.labels(), NoGrowth: plan.err, Warnings: warnings[name],
		}}
	}
	return pools, nil
}

// Gone implements fleet.Fleet.
func (e *engine) Gone(ctx context.Context, pool, machine string) (bool, error) {
	vm, err := e.own(ctx, pool, machine)
	return vm == nil && err == nil, err
}
