package ovirt

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	sdk "github.com/ovirt/go-ovirt"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/fleet"
)

// Stop implements fleet.Fleet: it marks the VM, and shuts it down, forces it off or removes it.
func (e *engine) Stop(ctx context.Context, pool string, machine fleet.Member, force bool) error {
	vm, err := e.own(ctx, pool, machine.ID)
	if vm == nil {
		return err
	}
	status := field(vm.Status())
	switch {
	case status == sdk.VMSTATUS_IMAGE_LOCKED:
		return nil // it takes not even a new comment
	case field(vm.DeleteProtected()):
		return providers.Errorf(providers.ErrRefused, "someone has turned on its delete protection, so it is left as it is")
	}
	// A VM in a broken state may refuse the mark and still let itself be removed.
	broken := status == "" || status == sdk.VMSTATUS_UNASSIGNED
	if err := e.setGoal(ctx, vm, fleet.Stopping); err != nil && !broken {
		return err
	}
	act := func(action string) error {
		return send(ctx, e.api, http.MethodPost, vm.path+"/"+action, &sdk.Action{}, sdk.XMLActionWriteOne)
	}
	switch {
	case status == sdk.VMSTATUS_DOWN || broken:
		return e.remove(ctx, vm)
	case status == sdk.VMSTATUS_UNKNOWN:
		return providers.Errorf(providers.ErrUnavailable, "its host is unreachable, so it may still be running")
	case force || status == sdk.VMSTATUS_PAUSED || status == sdk.VMSTATUS_SUSPENDED || status == sdk.VMSTATUS_NOT_RESPONDING:
		return act("stop") // such a guest cannot hear a request
	case status == sdk.VMSTATUS_UP:
		return act("shutdown")
	}
	return nil // in any other state the engine would turn a shutdown into a hard stop
}

// remove deletes the VM only straight after a listing that shows no disk but its
// own: the engine destroys whatever is attached, persistent volumes included.
func (e *engine) remove(ctx context.Context, vm *ownVM) error {
	foreign, err := e.foreignDisks(ctx, vm)
	if err != nil {
		return err
	}
	for _, id := range foreign {
		if _, err := e.api.call(ctx, http.MethodDelete, vm.path+"/diskattachments/"+url.PathEscape(id)+"?detach_only=true", ""); err != nil {
			return err
		}
	}
	if len(foreign) > 0 {
		if foreign, err = e.foreignDisks(ctx, vm); err != nil {
			return err
		}
	}
	if len(foreign) > 0 {
		return providers.Errorf(providers.ErrUnavailable, "disk %s is still attached", foreign[0])
	}
	_, err = e.api.call(ctx, http.MethodDelete, vm.path, "")
	return err
}

// diskAliasPrefix begins the alias that the create call gives each of the template's disks. It is a stored format.
func diskAliasPrefix(vmID string) string { return "outrigger-" + vmID + "-" }

// foreignDisks lists the attachments that must outlive the VM. A VM that was
// handed over may have no disk named as its own; then only its boot disk is.
func (e *engine) foreignDisks(ctx context.Context, vm *ownVM) (ids []string, err error) {
	attachments, err := get(ctx, e.api, vm.path+"/diskattachments?follow=disk", "disk_attachments", sdk.XMLDiskAttachmentReadMany)
	if err != nil {
		return nil, err
	}
	isOwn := func(a *sdk.DiskAttachment) bool {
		return strings.HasPrefix(strings.ToLower(field(part(a.Disk()).Alias())), diskAliasPrefix(vm.id))
	}
	if !slices.ContainsFunc(attachments.Slice(), isOwn) {
		isOwn = func(a *sdk.DiskAttachment) bool { return field(a.Bootable()) }
	}
	for _, attachment := range attachments.Slice() {
		// An empty id would turn the detach call into one on the whole collection.
		if id := field(attachment.Id()); id == "" {
			return nil, providers.Errorf(providers.ErrUnavailable, "the engine lists a disk with no id")
		} else if !isOwn(attachment) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}
