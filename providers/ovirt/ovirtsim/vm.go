package ovirtsim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// VM is a copy of what the engine knows of a VM.
type VM struct {
	ID, Name, Comment string
	// Status is the API's word, such as image_locked, down or up. It may be empty.
	Status string
	Size
	TemplateID, HostName, UserData string
	Cloned, DeleteProtected        bool
	AffinityGroups                 []string
	// Starts counts the starts that were accepted, and InitializedBy is the last one's flag: cloud_init, ignition or none.
	Starts        int
	InitializedBy string

	clusterID string
	// next happens at due.
	next func()
	due  time.Time
}

// ProviderID is the usual spelling for the VM's Node.
func (vm VM) ProviderID() string { return "ovirt://" + vm.ID }

func (vm *VM) become(status string, after time.Duration, next func()) {
	vm.Status, vm.due, vm.next = status, time.Now().Add(after), next
}

// Mark is the comment that hands a VM over to a group.
func Mark(cluster, group, vmID string) string {
	return fmt.Sprintf("outrigger/v1 cluster=%s group=%s vm=%s goal=running", cluster, group, vmID)
}

// AddVM adds a VM of the first template, as an operator would. It is up unless it has another Status.
func (s *Sim) AddVM(vm VM) VM {
	defer s.lock()()
	template := s.templates[0]
	vm.ID, vm.Status, vm.Size = cmp.Or(vm.ID, uuid.NewString()), cmp.Or(vm.Status, "up"), cmp.Or(vm.Size, template.Size)
	vm.Name, vm.TemplateID, vm.clusterID = cmp.Or(vm.Name, "vm-"+vm.ID[:8]), template.ID, s.clusters[0].id
	s.vms[vm.ID] = &vm
	s.copyDisk(template.disks[0], vm.ID)
	return vm
}

// AddMembers adds running VMs that have been handed over to a group.
func (s *Sim) AddMembers(cluster, group string, count int) (vms []VM) {
	for range count {
		id := uuid.NewString()
		vms = append(vms, s.AddVM(VM{ID: id, Comment: Mark(cluster, group, id)}))
	}
	return vms
}

// VMs lists them all, by name.
func (s *Sim) VMs() []VM {
	defer s.lock()()
	return s.matching(func(*VM) bool { return true })
}

func (s *Sim) matching(keep func(*VM) bool) (vms []VM) {
	for _, vm := range s.vms {
		if keep(vm) {
			vms = append(vms, *vm)
		}
	}
	slices.SortFunc(vms, func(a, b VM) int { return cmp.Compare(a.Name, b.Name) })
	return vms
}

// Members lists the VMs whose comment names the group, whatever they are heading for.
func (s *Sim) Members(cluster, group string) []VM {
	defer s.lock()()
	words := fmt.Sprintf(" cluster=%s group=%s ", cluster, group)
	return s.matching(func(vm *VM) bool { return strings.Contains(vm.Comment, words) })
}

// Edit changes a VM behind the API's back. A new Status ends whatever was under way.
func (s *Sim) Edit(id string, change func(*VM)) {
	defer s.lock()()
	if vm := s.vms[id]; vm != nil {
		before := vm.Status
		if change(vm); vm.Status != before {
			vm.next = nil
		}
	}
}

// Destroy removes a VM and its disks, as an operator would.
func (s *Sim) Destroy(id string) {
	defer s.lock()()
	s.destroy(id)
}

func (s *Sim) destroy(id string) {
	delete(s.vms, id)
	for _, disk := range s.disks {
		if disk.VM == id {
			disk.VM, disk.Deleted = "", true
		}
	}
}

// Created counts the create calls that made a VM.
func (s *Sim) Created() int {
	defer s.lock()()
	return s.created
}

// Removed lists the ids of the VMs that were removed through the API.
func (s *Sim) Removed() []string {
	defer s.lock()()
	return slices.Clone(s.removed)
}
