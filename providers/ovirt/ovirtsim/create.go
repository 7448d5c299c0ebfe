package ovirtsim

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"

	"github.com/google/uuid"
)

var nameForm = regexp.MustCompile(`^[\pL0-9._-]+$`)

func (s *Sim) create(r *request) reply {
	asked := r.entity
	if asked.Name == "" || asked.Cluster == nil || asked.Template == nil {
		return fault(http.StatusBadRequest, "Incomplete parameters", "Vm [name, template.id|name, cluster.id|name] required for add")
	}
	home, hasCluster := s.cluster(cmp.Or(asked.Cluster.ID, asked.Cluster.Name))
	var template Template
	for _, t := range s.templates {
		if t.ID == asked.Template.ID || t.Name == asked.Template.Name && t.Version > template.Version {
			template = t
		}
	}
	vm := &VM{
		ID: cmp.Or(asked.ID, uuid.NewString()), Name: asked.Name, Comment: *cmp.Or(asked.Comment, new("")), clusterID: home.id,
		TemplateID: template.ID, Size: template.Size, Cloned: r.URL.Query().Get("clone") == "true",
		DeleteProtected: *cmp.Or(asked.DeleteProtected, &template.DeleteProtected),
	}
	aliases := map[string]string{}
	for _, attachment := range asked.Disks {
		if _, found := find(template.disks, func(d Disk) bool { return d.ID == attachment.Disk.ID }); !found {
			return notFound
		}
		aliases[attachment.Disk.ID] = attachment.Disk.Alias
	}
	switch {
	case !hasCluster || template.ID == "" || !s.setSize(vm, asked):
		return fault(http.StatusNotFound, failed, "Entity not found")
	case !nameForm.MatchString(vm.Name) || len([]rune(vm.Name)) > 64:
		return fault(http.StatusBadRequest, failed, "[Cannot add VM. The given name is too long or contains special characters.]")
	case s.vms[vm.ID] != nil:
		return fault(http.StatusBadRequest, failed, "[Cannot add VM. VM with the given Id already exists in the system.]")
	case len(s.matching(func(other *VM) bool { return other.Name == vm.Name })) > 0:
		return conflict("Cannot add VM. The VM name is already in use, please choose a unique name and try again.")
	case s.faults.NoStorage:
		return conflict("Cannot add VM. Low disk space on Storage Domain data.")
	}

	if asked.Initialization != nil {
		vm.HostName, vm.UserData = asked.Initialization.HostName, asked.Initialization.CustomScript
	}
	for _, disk := range template.disks {
		disk.Alias = cmp.Or(aliases[disk.ID], disk.Alias)
		s.copyDisk(disk, vm.ID)
	}
	s.vms[vm.ID] = vm
	s.created++
	fails := s.faults.FailClones
	vm.become("image_locked", s.timing.Clone, func() {
		if vm.Status = "down"; fails {
			s.destroy(vm.ID)
		}
	})
	return document(http.StatusAccepted, "vm", vm.xml())
}

// setSize lets an instance type overrule the rest of the request, and reports whether it exists.
func (s *Sim) setSize(vm *VM, asked entityXML) bool {
	if asked.InstanceType != nil {
		size, found := find(s.instanceTypes, func(t Template) bool { return t.ID == asked.InstanceType.ID || t.Name == asked.InstanceType.Name })
		vm.Size = size.Size
		return found
	}
	if cpu := asked.CPU; cpu != nil {
		vm.Sockets, vm.Cores, vm.Threads = cmp.Or(cpu.Sockets, vm.Sockets), cmp.Or(cpu.Cores, vm.Cores), cmp.Or(cpu.Threads, vm.Threads)
	}
	vm.Memory = cmp.Or(asked.Memory>>20<<20, vm.Memory)
	return true
}

var condition = regexp.MustCompile(`^(name|comment|status)=([^\s'";=<>!]+)$`)

// wildcard gives a test for texts. With a regular expression, a search of 5,000 VMs would take longer than the latency being simulated.
func wildcard(pattern string, caseSensitive bool) func(string) bool {
	fold := strings.ToLower
	if caseSensitive {
		fold = func(text string) string { return text }
	}
	parts := strings.Split(fold(pattern), "*")
	return func(text string) bool {
		rest, found := strings.CutPrefix(fold(text), parts[0])
		if len(parts) == 1 {
			return found && rest == ""
		}
		for i := 1; found && i < len(parts)-1; i++ {
			_, rest, found = strings.Cut(rest, parts[i])
		}
		return found && strings.HasSuffix(rest, parts[len(parts)-1])
	}
}

// search gives a test for VMs. As on a real engine, bad syntax matches nothing and is no error.
func search(text string, caseSensitive bool) func(*VM) bool {
	first, rest, more := strings.Cut(text, " and ")
	parts := condition.FindStringSubmatch(first)
	if parts == nil {
		return func(*VM) bool { return text == "" }
	}
	matches, others := wildcard(parts[2], caseSensitive), search(rest, caseSensitive)
	return func(vm *VM) bool {
		value := map[string]string{"name": vm.Name, "comment": vm.Comment, "status": vm.Status}[parts[1]]
		return (!more || others(vm)) && matches(value)
	}
}
