package awssim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	pending     = "Pending"
	inService   = "InService"
	terminating = "Terminating"
)

// Instance is a member of a group. State is its Auto Scaling lifecycle state.
type Instance struct {
	ID, Zone, Type, State string
	Protected             bool
}

// ProviderID is the spelling that EKS nodes register with.
func (i Instance) ProviderID() string { return "aws:///" + i.Zone + "/" + i.ID }

func (i Instance) is(prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(i.State, prefix) })
}

func (i Instance) leaving() bool { return i.is("Terminat") }
func (i Instance) standby() bool { return i.is("Standby", "EnteringStandby") }

type instance struct {
	Instance
	weight   int
	until    time.Time // when State ends by itself, or zero
	doomed   bool      // asked to terminate while that process was suspended
	activity *activity // the one in progress
}

// capacity is what counts towards the desired capacity.
func (g *group) capacity() int {
	units := 0
	for _, i := range g.instances {
		if !i.doomed && !i.leaving() && !i.standby() && !i.is("Detach", "Warmed") {
			units += i.weight
		}
	}
	return units
}

// Instances lists a group's instances, oldest first.
func (s *Sim) Instances(group string) []Instance {
	defer s.lock()()
	return s.mustGroup(group).members()
}

func (g *group) members() []Instance {
	members := make([]Instance, len(g.instances))
	for n, i := range g.instances {
		members[n] = i.Instance
	}
	return members
}

// SetState pins an instance in a lifecycle state. Entering standby lowers the
// desired capacity, and leaving it raises it.
func (s *Sim) SetState(id, state string) {
	defer s.lock()()
	g, i := s.mustInstance(id)
	if i.standby() {
		g.Desired += i.weight
	}
	i.State, i.until = state, time.Time{}
	if i.standby() {
		g.Desired -= i.weight
	}
	if !i.is(pending) && !i.leaving() {
		i.finishActivity(s.now)
	}
	s.settle(g, s.now)
}

// Protect sets an instance's scale-in protection as someone else would.
func (s *Sim) Protect(id string, protected bool) {
	defer s.lock()()
	g, i := s.mustInstance(id)
	i.Protected = protected
	s.settle(g, s.now)
}

func (g *group) instance(id string) *instance {
	for _, i := range g.instances {
		if i.ID == id {
			return i
		}
	}
	return nil
}

func (s *Sim) groupOf(id string) *group {
	for _, g := range s.groups {
		if g.instance(id) != nil {
			return g
		}
	}
	return nil
}

func (s *Sim) mustInstance(id string) (*group, *instance) {
	g := s.groupOf(id)
	if g == nil {
		panic(fmt.Sprintf("awssim: no instance %q", id))
	}
	return g, g.instance(id)
}

// addInstance places a Pending instance in the group's emptiest zone.
func (s *Sim) addInstance(g *group) *instance {
	perZone := map[string]int{}
	for _, i := range g.instances {
		perZone[i.Zone]++
	}
	i := &instance{weight: s.weight(g), Instance: Instance{
		ID:        fmt.Sprintf("i-%017x", s.nextSerial()),
		Zone:      slices.MinFunc(g.Zones, func(a, b string) int { return perZone[a] - perZone[b] }),
		Type:      s.launchedType(g),
		State:     pending,
		Protected: g.NewInstancesProtected,
	}}
	g.instances = append(g.instances, i)
	return i
}

func (s *Sim) launchedType(g *group) string {
	launch, ok := s.configurations[g.LaunchConfiguration]
	if !ok {
		launch = s.resolve(g.Template)
	}
	if len(g.Overrides) > 0 {
		first := g.Overrides[0]
		if first.Template != nil {
			launch = s.resolve(*first.Template)
		}
		launch.InstanceType = cmp.Or(first.InstanceType, launch.InstanceType)
		launch.Requirements = cmp.Or(first.Requirements, launch.Requirements)
	}
	if launch.Requirements != nil {
		image, _ := imageByID(launch.image())
		if matches := launch.Requirements.matches([]string{image.architecture}); len(matches) > 0 {
			return matches[0]
		}
	}
	return launch.InstanceType
}

// weight is how many units of desired capacity the group's next instance fills.
func (s *Sim) weight(g *group) int {
	units := 1
	switch t, _ := typeByName(s.launchedType(g)); {
	case g.CapacityType == "vcpu":
		units = t.vCPUs()
	case g.CapacityType == "memory-mib":
		units = t.memoryMiB
	case len(g.Overrides) > 0:
		units, _ = strconv.Atoi(g.Overrides[0].Weight)
	}
	return max(units, 1)
}
