package ovirtsim

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/google/uuid"
)

type cluster struct{ id, name, dataCenter string }

type affinityGroup struct{ id, name, clusterID string }

// Size is CPUs and memory in bytes.
type Size struct {
	Sockets, Cores, Threads int
	Memory                  int64
}

// Template is one version of a template. Each has a boot disk and a second disk.
type Template struct {
	ID, Name string
	// Version defaults to 1, and Cluster to DefaultCluster.
	Version int
	Cluster string
	Size
	DeleteProtected bool

	disks []Disk
}

// AddCluster adds a cluster to a data center.
func (s *Sim) AddCluster(name, dataCenter string) {
	defer s.lock()()
	s.clusters = append(s.clusters, cluster{uuid.NewString(), name, dataCenter})
}

// AddTemplate returns the template's id.
func (s *Sim) AddTemplate(template Template) string {
	defer s.lock()()
	template.ID, template.Version, template.Cluster = uuid.NewString(), cmp.Or(template.Version, 1), cmp.Or(template.Cluster, DefaultCluster)
	template.disks = []Disk{
		{ID: uuid.NewString(), Alias: template.Name + "_Disk1", Bootable: true, Bytes: 40 * gibibyte},
		{ID: uuid.NewString(), Alias: template.Name + "_Disk2", Bytes: 10 * gibibyte},
	}
	s.templates = append(s.templates, template)
	return template.ID
}

// RemoveTemplate removes every version.
func (s *Sim) RemoveTemplate(name string) {
	defer s.lock()()
	s.templates = slices.DeleteFunc(s.templates, func(t Template) bool { return t.Name == name })
}

// AddAffinityGroup adds one to DefaultCluster.
func (s *Sim) AddAffinityGroup(name string) {
	defer s.lock()()
	s.affinityGroups = append(s.affinityGroups, &affinityGroup{uuid.NewString(), name, s.clusters[0].id})
}

func find[T any](all []T, matches func(T) bool) (one T, found bool) {
	if i := slices.IndexFunc(all, matches); i >= 0 {
		return all[i], true
	}
	return one, false
}

func (s *Sim) cluster(nameOrID string) (cluster, bool) {
	return find(s.clusters, func(c cluster) bool { return c.id == nameOrID || c.name == nameOrID })
}

func (s *Sim) listClusters(*request) reply {
	var all []entityXML
	for _, c := range s.clusters {
		all = append(all, entityXML{ID: c.id, Name: c.name, CPU: &cpuXML{Architecture: "x86_64"}, DataCenter: &linkXML{ID: c.dataCenter}})
	}
	return collection("clusters", "cluster", all)
}

func (s *Sim) listTemplates(*request) reply {
	all := []entityXML{{ID: uuid.Nil.String(), Name: "Blank", Memory: gibibyte, Version: &versionXML{1}}}
	for _, t := range s.templates {
		home, _ := s.cluster(t.Cluster)
		all = append(all, entityXML{
			ID: t.ID, Name: t.Name, CPU: t.cpu(), Memory: t.Memory, Status: "ok", DeleteProtected: &t.DeleteProtected,
			Cluster: &linkXML{ID: home.id}, Version: &versionXML{t.Version},
		})
	}
	return collection("templates", "template", all)
}

func (s *Sim) listTemplateDisks(r *request) reply {
	template, found := find(s.templates, func(t Template) bool { return t.ID == r.PathValue("id") })
	if !found {
		return notFound
	}
	return attachments(r, template.disks)
}

func (s *Sim) listInstanceTypes(*request) reply {
	var all []entityXML
	for _, t := range s.instanceTypes {
		all = append(all, entityXML{ID: t.ID, Name: t.Name, CPU: t.cpu(), Memory: t.Memory})
	}
	return collection("instance_types", "instance_type", all)
}

func (s *Sim) listAffinityGroups(r *request) reply {
	var all []entityXML
	for _, g := range s.affinityGroups {
		if g.clusterID == r.PathValue("id") {
			all = append(all, entityXML{ID: g.id, Name: g.name})
		}
	}
	return collection("affinity_groups", "affinity_group", all)
}

func (s *Sim) affinityMembers(r *request) reply {
	group, found := find(s.affinityGroups, func(g *affinityGroup) bool { return g.id == r.PathValue("group") })
	if !found {
		return notFound
	}
	if r.Method == http.MethodGet {
		return s.listing(func(vm *VM) bool { return slices.Contains(vm.AffinityGroups, group.name) }, 0)
	}
	switch vm := s.vms[r.entity.ID]; {
	case vm == nil:
		return notFound
	case slices.Contains(vm.AffinityGroups, group.name):
		return conflict("Cannot edit Affinity Group. Duplicate VM.")
	default:
		vm.AffinityGroups = append(slices.Clone(vm.AffinityGroups), group.name)
		return document(http.StatusCreated, "vm", entityXML{ID: vm.ID})
	}
}
