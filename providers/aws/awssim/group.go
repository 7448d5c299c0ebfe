package awssim

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// Group is an Auto Scaling group and the way its launches behave.
type Group struct {
	Name              string
	Min, Max, Desired int
	Zones             []string // default: the region's zone a
	Tags              map[string]string

	// InstanceType is shorthand for the $Latest version of a launch template of
	// the group's own name, with ami-linux.
	InstanceType        string
	Template            TemplateRef
	LaunchConfiguration string
	Overrides           []Override // a mixed instances policy over Template

	CapacityType          string   // DesiredCapacityType: "units", "vcpu" or "memory-mib"
	Suspended             []string // processes; Launch and Terminate have an effect
	Status                string   // set while the group is being deleted
	WarmPool              int
	NewInstancesProtected bool

	LaunchDelay   time.Duration // from a raised count to a Pending instance, or to a failed launch
	BootTime      time.Duration // from Pending to InService
	TerminateTime time.Duration // from Terminating to gone
	LaunchError   string        // if set, launches fail with this message and are retried every 30 s
}

// TemplateRef names a launch template version: a number, "$Latest", "$Default" or nothing.
type TemplateRef struct{ Name, Version string }

// Override is one entry of a mixed instances policy. Instances come from the first.
type Override struct {
	InstanceType, Weight string
	Template             *TemplateRef
	Requirements         *Requirements
}

func (g Group) clone() Group {
	g.Zones, g.Suspended, g.Overrides = slices.Clone(g.Zones), slices.Clone(g.Suspended), slices.Clone(g.Overrides)
	tags := make(map[string]string, len(g.Tags))
	maps.Copy(tags, g.Tags)
	g.Tags = tags
	return g
}

type group struct {
	Group
	instances  []*instance // oldest first
	launches   []time.Time // when each wanted instance is next tried
	activities []*activity // oldest first
	views      []*view     // oldest first; more than one only under read lag
	due        time.Time   // the next change that needs no call, or zero
}

// AddGroup creates a group whose desired capacity is already in service.
func (s *Sim) AddGroup(spec Group) {
	defer s.lock()()
	g := &group{}
	s.configure(g, spec)
	for g.capacity() < g.Desired {
		s.addInstance(g).State = inService
	}
	s.groups[g.Name] = g
	s.settle(g, s.now)
}

// DeleteGroup makes a group and its instances vanish.
func (s *Sim) DeleteGroup(name string) {
	defer s.lock()()
	delete(s.groups, s.mustGroup(name).Name)
}

// Update changes a group as someone else would. The function must not call the simulator.
func (s *Sim) Update(name string, change func(*Group)) {
	defer s.lock()()
	g := s.mustGroup(name)
	spec := g.clone()
	change(&spec)
	s.configure(g, spec)
	s.settle(g, s.now)
}

// Group returns a copy of a group's current settings.
func (s *Sim) Group(name string) Group {
	defer s.lock()()
	return s.mustGroup(name).clone()
}

func (s *Sim) configure(g *group, spec Group) {
	spec = spec.clone()
	if len(spec.Zones) == 0 {
		spec.Zones = []string{s.Region + "a"}
	}
	own := TemplateRef{spec.Name, latest}
	unset := spec.Template.Name == "" && spec.LaunchConfiguration == ""
	if unset || spec.Template == own && spec.InstanceType != g.InstanceType {
		s.addTemplate(spec.Name, Launch{InstanceType: spec.InstanceType})
		spec.Template = own
	}
	g.Group = spec
}

func (s *Sim) mustGroup(name string) *group {
	g, ok := s.groups[name]
	if !ok {
		panic(fmt.Sprintf("awssim: no group %q", name))
	}
	return g
}

func (s *Sim) requestedGroup(name string) (*group, *refusal) {
	g, ok := s.groups[name]
	if !ok {
		return nil, invalid("AutoScalingGroup name not found - AutoScalingGroup '%s' not found", name)
	}
	return g, nil
}
