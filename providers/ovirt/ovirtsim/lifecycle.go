package ovirtsim

import (
	"net/http"
	"slices"
	"strconv"
)

const (
	noMemory = "Cannot run VM. There is no host that satisfies current scheduling constraints. See below for details:, " +
		"The host host1 did not satisfy internal filter Memory because its available memory is too low (812 MB) to run the VM."
	disksLocked = " VM: The following disks are locked: Disk1. Please try again in a few minutes."
)

// With these statuses a VM can be neither stopped nor changed.
var untouchable = []string{"image_locked", "unknown", "saving_state", "restoring_state", "unassigned", ""}

func (s *Sim) listVMs(r *request) reply {
	query := r.URL.Query()
	most, _ := strconv.Atoi(query.Get("max"))
	return s.listing(search(query.Get("search"), query.Get("case_sensitive") == "true"), most)
}

func (s *Sim) listing(keep func(*VM) bool, most int) reply {
	var all []entityXML
	for _, vm := range s.matching(keep) {
		if most == 0 || len(all) < most {
			all = append(all, vm.xml())
		}
	}
	return collection("vms", "vm", all)
}

func (s *Sim) getVM(_ *request, vm *VM) reply { return document(http.StatusOK, "vm", vm.xml()) }

func (s *Sim) update(r *request, vm *VM) reply {
	if slices.Contains(untouchable, vm.Status) {
		return conflict("Cannot edit VM. The VM is locked or its status is illegal.")
	}
	if r.entity.Comment != nil {
		vm.Comment = *r.entity.Comment
	}
	return s.getVM(r, vm)
}

func (s *Sim) start(r *request, vm *VM) reply {
	switch {
	case vm.Status == "image_locked" || s.faults.LockDisks:
		return conflict("Cannot run" + disksLocked)
	case vm.Status != "down":
		return conflict("Cannot run VM. VM is running.")
	case r.entity.UseCloudInit && r.entity.UseIgnition:
		return conflict("Cannot run VM. Only one initialization type may be used.")
	case s.faults.NoCapacity:
		return conflict(noMemory)
	case r.entity.UseCloudInit:
		vm.InitializedBy = "cloud_init"
	case r.entity.UseIgnition:
		vm.InitializedBy = "ignition"
	default:
		vm.InitializedBy = "none"
	}
	vm.Starts++
	fails := s.faults.FailLaunches
	vm.become("wait_for_launch", s.timing.Boot/4, func() {
		if vm.Status = "down"; !fails {
			vm.Status, vm.due, vm.next = "powering_up", vm.due.Add(s.timing.Boot*3/4), func() { vm.Status = "up" }
		}
	})
	return done
}

func (s *Sim) shutdown(r *request, vm *VM) reply {
	if vm.Status != "up" {
		return s.stop(r, vm)
	}
	after := "down"
	if s.faults.IgnoreShutdown {
		after = "up"
	}
	vm.become("powering_down", s.timing.Shutdown, func() { vm.Status = after })
	return done
}

func (s *Sim) stop(_ *request, vm *VM) reply {
	if slices.Contains(untouchable, vm.Status) {
		return conflict("Cannot stop VM. VM is not running.")
	}
	vm.become("down", 0, nil)
	return done
}

// remove destroys every disk that is attached.
func (s *Sim) remove(_ *request, vm *VM) reply {
	switch {
	case vm.DeleteProtected:
		return conflict("Cannot remove VM. Delete protection is enabled. In order to delete, disable Delete protection first.")
	case vm.Status == "image_locked" || s.faults.LockDisks:
		return conflict("Cannot remove" + disksLocked)
	case !slices.Contains([]string{"down", "unassigned", ""}, vm.Status):
		return conflict("Cannot remove VM. VM is running.")
	}
	s.destroy(vm.ID)
	s.removed = append(s.removed, vm.ID)
	return done
}
