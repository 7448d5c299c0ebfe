package ovirtsim

import (
	"cmp"
	"slices"

	"github.com/google/uuid"
)

// Disk is a disk that exists, or once did.
type Disk struct {
	ID, Alias string
	Bytes     int64
	Bootable  bool
	// VM is the id of the VM that it is attached to, if any.
	VM string
	// Volume is a disk that did not come with a template.
	Volume  bool
	Deleted bool
}

func (s *Sim) copyDisk(disk Disk, vmID string) {
	disk.ID, disk.VM = uuid.NewString(), vmID
	s.disks[disk.ID] = &disk
}

// AttachVolume attaches a new disk, as the CSI driver does, and returns its id.
func (s *Sim) AttachVolume(vmID string) string {
	return s.AttachDisk(Disk{VM: vmID, Alias: "pvc-" + uuid.NewString(), Bytes: gibibyte})
}

// AttachDisk is AttachVolume for a disk of the caller's own description.
func (s *Sim) AttachDisk(disk Disk) string {
	defer s.lock()()
	if disk.ID, disk.Volume = uuid.NewString(), true; s.vms[disk.VM] == nil {
		disk.VM = ""
	}
	s.disks[disk.ID] = &disk
	return disk.ID
}

func (s *Sim) disksWhere(keep func(*Disk) bool) (disks []Disk) {
	for _, disk := range s.disks {
		if keep(disk) {
			disks = append(disks, *disk)
		}
	}
	slices.SortFunc(disks, func(a, b Disk) int { return cmp.Compare(a.Alias, b.Alias) })
	return disks
}

// Disks lists those that exist.
func (s *Sim) Disks() []Disk {
	defer s.lock()()
	return s.disksWhere(func(d *Disk) bool { return !d.Deleted })
}

// LostVolumes lists the volumes that were ever deleted.
func (s *Sim) LostVolumes() []Disk {
	defer s.lock()()
	return s.disksWhere(func(d *Disk) bool { return d.Volume && d.Deleted })
}

// LeakedDisks lists the copies of template disks that belong to no VM.
func (s *Sim) LeakedDisks() []Disk {
	defer s.lock()()
	return s.disksWhere(func(d *Disk) bool { return !d.Volume && !d.Deleted && d.VM == "" })
}

func (s *Sim) listDisks(r *request, vm *VM) reply {
	return attachments(r, s.disksWhere(func(d *Disk) bool { return d.VM == vm.ID }))
}

// attachments has only a link to each disk, unless asked to follow it.
func attachments(r *request, disks []Disk) reply {
	var all []attachmentXML
	for _, disk := range disks {
		attachment := attachmentXML{ID: disk.ID, Bootable: disk.Bootable, Disk: diskXML{ID: disk.ID}}
		if r.URL.Query().Get("follow") == "disk" {
			attachment.Disk.Alias, attachment.Disk.ProvisionedSize = disk.Alias, disk.Bytes
		}
		all = append(all, attachment)
	}
	return collection("disk_attachments", "disk_attachment", all)
}

func (s *Sim) detach(r *request, vm *VM) reply {
	switch disk := s.disks[r.PathValue("disk")]; {
	case disk == nil || disk.VM != vm.ID:
		return notFound
	case vm.Status != "up" && vm.Status != "down":
		return conflict("Cannot detach Virtual Disk. The VM is in " + vm.Status + " status.")
	default:
		disk.VM, disk.Deleted = "", r.URL.Query().Get("detach_only") == "false"
		return done
	}
}
