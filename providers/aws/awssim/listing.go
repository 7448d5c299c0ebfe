package awssim

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// A view is a group as it was from some moment on. It never changes, so it can
// be encoded outside the lock and shown late.
type view struct {
	Group
	since     time.Time
	instances []Instance
}

func (s *Sim) publish(g *group, at time.Time) {
	g.views = append(g.views, &view{g.clone(), at, g.members()})
	g.viewAt(at.Add(-s.readLag))
}

// viewAt also forgets the views before it: reads lag, but never go backwards.
func (g *group) viewAt(at time.Time) *view {
	for len(g.views) > 1 && !g.views[1].since.After(at) {
		g.views = g.views[1:]
	}
	return g.views[0]
}

func (s *Sim) describeGroups(p params) (body, *refusal) {
	size, refused := p.pageSize("MaxRecords", 50, 100)
	if refused != nil {
		return nil, refused
	}
	names := p.list("AutoScalingGroupNames.member")
	if len(names) > max(size, 50) {
		return nil, invalid("The number of group names that may be passed in is limited to %d", max(size, 50))
	}
	filters := p.autoScalingFilters()
	for _, f := range filters {
		if f.name != "tag-key" && f.name != "tag-value" && !strings.HasPrefix(f.name, "tag:") {
			return nil, invalid("Filter type %s is not correct. Allowed Filter types are: tag-key, tag-value, tag:<key>", f.name)
		}
	}
	var all []*view
	for _, name := range slices.Sorted(maps.Keys(s.groups)) {
		v := s.groups[name].viewAt(s.now.Add(-s.readLag))
		if (len(names) == 0 || slices.Contains(names, name)) && !slices.ContainsFunc(filters, v.fails) {
			all = append(all, v)
		}
	}
	found, next := page(p, all, size)
	withInstances, region := p.Get("IncludeInstances") != "false", s.Region
	return func(d *document) {
		list(d, "AutoScalingGroups/member", found, func(v *view) {
			d.text("AutoScalingGroupARN", "arn:aws:autoscaling:"+region+":"+account+":autoScalingGroup:"+requestID+":autoScalingGroupName/"+v.Name)
			d.group(v.Group)
			if withInstances {
				d.instances(v)
			}
		})
		d.optional("NextToken", next)
	}, nil
}

func (v *view) fails(f filter) bool {
	for key, value := range v.Tags {
		if f.name == "tag-key" && slices.Contains(f.values, key) ||
			(f.name == "tag-value" || f.name == "tag:"+key) && slices.Contains(f.values, value) {
			return false
		}
	}
	return true
}

func (d *document) group(g Group) {
	d.text("AutoScalingGroupName", g.Name).number("MinSize", g.Min).number("MaxSize", g.Max).number("DesiredCapacity", g.Desired)
	d.number("DefaultCooldown", 300).text("HealthCheckType", "EC2").text("CreatedTime", "2024-01-01T00:00:00.000Z")
	d.optional("DesiredCapacityType", g.CapacityType).optional("Status", g.Status)
	d.flag("NewInstancesProtectedFromScaleIn", g.NewInstancesProtected).words("AvailabilityZones/member", g.Zones)
	list(d, "SuspendedProcesses/member", g.Suspended, func(process string) {
		d.text("ProcessName", process).text("SuspensionReason", "User suspended")
	})
	list(d, "Tags/member", slices.Sorted(maps.Keys(g.Tags)), func(key string) {
		d.text("ResourceId", g.Name).text("ResourceType", "auto-scaling-group")
		d.text("Key", key).text("Value", g.Tags[key]).flag("PropagateAtLaunch", false)
	})
	if g.WarmPool > 0 {
		d.number("WarmPoolSize", g.WarmPool)
		d.in("WarmPoolConfiguration", func() { d.number("MinSize", g.WarmPool).text("PoolState", "Stopped") })
	}
	switch {
	case g.LaunchConfiguration != "":
		d.text("LaunchConfigurationName", g.LaunchConfiguration)
	case len(g.Overrides) > 0:
		d.in("MixedInstancesPolicy/LaunchTemplate", func() {
			d.templateRef("LaunchTemplateSpecification", g.Template)
			list(d, "Overrides/member", g.Overrides, d.override)
		})
	default:
		d.templateRef("LaunchTemplate", g.Template)
	}
}

func (d *document) override(o Override) {
	d.optional("InstanceType", o.InstanceType).optional("WeightedCapacity", o.Weight)
	if o.Template != nil {
		d.templateRef("LaunchTemplateSpecification", *o.Template)
	}
	if o.Requirements != nil {
		d.in("InstanceRequirements", func() { d.autoScalingRequirements(*o.Requirements) })
	}
}

func (d *document) templateRef(path string, ref TemplateRef) {
	d.in(path, func() {
		d.text("LaunchTemplateId", templateID(ref.Name)).text("LaunchTemplateName", ref.Name).optional("Version", ref.Version)
	})
}

func (d *document) instances(v *view) {
	// What is the same for every instance is encoded once.
	var shared document
	shared.text("HealthStatus", "Healthy").optional("LaunchConfigurationName", v.LaunchConfiguration)
	if v.LaunchConfiguration == "" {
		shared.templateRef("LaunchTemplate", v.Template)
	}
	if len(v.Overrides) > 0 {
		shared.optional("WeightedCapacity", v.Overrides[0].Weight)
	}
	list(d, "Instances/member", v.instances, func(i Instance) {
		d.text("InstanceId", i.ID).optional("InstanceType", i.Type).text("AvailabilityZone", i.Zone)
		d.text("LifecycleState", i.State).flag("ProtectedFromScaleIn", i.Protected).Write(shared.Bytes())
	})
}
