package ovirt_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt/ovirtsim"
)

func quantity(text string) *providers.Quantity {
	return &providers.Quantity{Quantity: resource.MustParse(text)}
}

func size(sockets, cores, threads int, gibibytes int64) ovirtsim.Size {
	return ovirtsim.Size{Sockets: sockets, Cores: cores, Threads: threads, Memory: gibibytes << 30}
}

func TestTheTemplateNodeAndTheVMAgree(t *testing.T) {
	type sized struct {
		change func(*ovirt.GroupConfig)
		want   ovirtsim.Size
	}
	inSites(t, map[string]sized{
		"the template's own":  {func(*ovirt.GroupConfig) {}, size(2, 1, 1, 8)},
		"a topology":          {func(g *ovirt.GroupConfig) { g.CPU = &ovirt.Topology{Cores: 3, Threads: 2} }, size(1, 3, 2, 8)},
		"memory":              {func(g *ovirt.GroupConfig) { g.Memory = quantity("16Gi") }, size(2, 1, 1, 16)},
		"an instance type":    {func(g *ovirt.GroupConfig) { g.InstanceType = "large" }, size(2, 4, 1, 32)},
		"the latest version":  {func(g *ovirt.GroupConfig) { g.Template = "versioned" }, size(4, 1, 1, 12)},
		"a pinned version":    {func(g *ovirt.GroupConfig) { g.Template, g.TemplateVersion = "versioned", 1 }, size(1, 1, 1, 4)},
		"another data center": {func(g *ovirt.GroupConfig) { g.Template, g.Cluster = "versioned", "far" }, size(6, 1, 1, 24)},
	}, func(t *testing.T, e *site, c sized) {
		e.AddCluster("far", "other")
		e.AddTemplate(ovirtsim.Template{Name: "versioned", Version: 2, Size: size(4, 1, 1, 12)})
		e.AddTemplate(ovirtsim.Template{Name: "versioned", Size: size(1, 1, 1, 4)})
		e.AddTemplate(ovirtsim.Template{Name: "versioned", Version: 3, Cluster: "far", Size: size(6, 1, 1, 24)})
		c.change(e.group())
		s, vms := e.grown(1)
		assert.Equal(t, c.want, vms[0].Size)
		node := s.Template(workers)
		assert.EqualValues(t, c.want.Sockets*c.want.Cores*c.want.Threads, node.Status.Capacity.Cpu().Value())
		assert.InEpsilon(t, c.want.Memory, node.Status.Capacity.Memory().Value(), 0.08)
		assert.Equal(t, "amd64", node.Labels["kubernetes.io/arch"])
	})
}

func TestWhatTheEngineLacksStopsOnlyThatGroupsGrowth(t *testing.T) {
	inSites(t, map[string]func(*ovirt.GroupConfig){
		"cluster":         func(g *ovirt.GroupConfig) { g.Cluster = "x' or name=*" },
		"template":        func(g *ovirt.GroupConfig) { g.Template = "nod" },
		"templateVersion": func(g *ovirt.GroupConfig) { g.TemplateVersion = 7 },
		"instanceType":    func(g *ovirt.GroupConfig) { g.InstanceType = "Huge" },
		"affinityGroups":  func(g *ovirt.GroupConfig) { g.AffinityGroups = []string{"spread"} },
	}, func(t *testing.T, e *site, change func(*ovirt.GroupConfig)) {
		e.settings = e.Config(*e.group(), ovirt.GroupConfig{Name: "other", Max: 1})
		change(e.group())
		vm, s := e.AddMembers(clusterName, workers, 1)[0], e.serve()
		assert.ErrorContains(t, s.Increase(workers, 1), "the engine shows our user no")
		require.NoError(t, s.Increase("other", 1))
		require.NoError(t, s.Delete(workers, vm.ID))
		s.Pass(settle)
		assert.Len(t, s.Running("other"), 1)
		assert.Len(t, e.VMs(), 1)
	})
}

func TestTheCatalogueIsFollowedAndOutlastsAFault(t *testing.T) {
	inSite(t, func(t *testing.T, e *site) {
		s := e.serve()
		e.AddTemplate(ovirtsim.Template{Name: ovirtsim.DefaultTemplate, Version: 2, Size: size(4, 1, 1, 8)})
		s.Pass(2 * time.Minute)
		e.refuse(ovirtsim.ListTemplates, ovirtsim.Refusal{Status: 503})
		s.Pass(settle)
		assert.EqualValues(t, 4, s.Template(workers).Status.Capacity.Cpu().Value())
		assert.NoError(t, s.Increase(workers, 1))

		e.Inject(ovirtsim.Faults{})
		e.RemoveTemplate(ovirtsim.DefaultTemplate)
		s.Pass(2 * time.Minute)
		assert.Contains(t, s.Warnings(workers), "template")
	})
}

func TestANameIsAHostName(t *testing.T) {
	inSites(t, map[string]string{"short": "GPU/a_b", "long": "a-very.long.name.that.goes.on.and.on.and.on.and.o.n.and.on"}, func(t *testing.T, e *site, name string) {
		e.group().Name = name
		require.NoError(t, e.serve().Increase(name, 1))
		vm := e.VMs()[0]
		assert.Regexp(t, `^prod(-[a-z0-9]+)+-`+vm.ID[:8]+`$`, vm.Name)
		assert.LessOrEqual(t, len(vm.Name), 63)
		assert.Equal(t, vm.Name, vm.HostName)
	})
}
