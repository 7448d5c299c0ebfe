package awssim

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strconv"
)

const (
	latest         = "$Latest"
	defaultVersion = "$Default"
)

// Launch is a launch template version or a launch configuration.
type Launch struct {
	InstanceType          string
	Image                 string // default: ami-linux
	Cores, ThreadsPerCore int
	Volumes               map[string]int // GiB by device name
	Requirements          *Requirements
}

func (l Launch) image() string { return cmp.Or(l.Image, "ami-linux") }

type template struct {
	name, id string
	versions []Launch
}

// AddTemplate appends versions to a launch template. Version 1 is $Default and the last is $Latest.
func (s *Sim) AddTemplate(name string, versions ...Launch) {
	defer s.lock()()
	s.addTemplate(name, versions...)
}

// AddLaunchConfiguration creates or replaces a launch configuration.
func (s *Sim) AddLaunchConfiguration(name string, launch Launch) {
	defer s.lock()()
	s.configurations[name] = launch
}

func (s *Sim) addTemplate(name string, versions ...Launch) {
	if s.templates[name] == nil {
		s.templates[name] = &template{name: name, id: templateID(name)}
	}
	s.templates[name].versions = append(s.templates[name].versions, versions...)
}

// templateID comes from the name, so that a group can refer to a template that does not exist.
func templateID(name string) string {
	h := fnv.New64a()
	h.Write([]byte(name))
	return fmt.Sprintf("lt-%017x", h.Sum64())
}

func (t *template) number(version string) (n int, exists bool) {
	switch version {
	case latest:
		n = len(t.versions)
	case defaultVersion, "":
		n = 1
	default:
		n, _ = strconv.Atoi(version)
	}
	return n, n >= 1 && n <= len(t.versions)
}

func (s *Sim) resolve(ref TemplateRef) Launch {
	if t := s.templates[ref.Name]; t != nil {
		if n, exists := t.number(ref.Version); exists {
			return t.versions[n-1]
		}
	}
	return Launch{}
}

func (s *Sim) describeLaunchConfigurations(p params) (body, *refusal) {
	size, refused := p.pageSize("MaxRecords", 50, 100)
	if refused != nil {
		return nil, refused
	}
	names := p.list("LaunchConfigurationNames.member")
	if len(names) > 50 {
		return nil, invalid("The number of launch configuration names that may be passed in is limited to 50")
	}
	all := maps.Clone(s.configurations)
	maps.DeleteFunc(all, func(name string, _ Launch) bool { return len(names) > 0 && !slices.Contains(names, name) })
	found, next := page(p, slices.Sorted(maps.Keys(all)), size)
	return func(d *document) {
		list(d, "LaunchConfigurations/member", found, func(name string) {
			l := all[name]
			d.text("LaunchConfigurationName", name).text("InstanceType", l.InstanceType).text("ImageId", l.image())
			list(d, "BlockDeviceMappings/member", slices.Sorted(maps.Keys(l.Volumes)), func(device string) {
				d.text("DeviceName", device).number("Ebs/VolumeSize", l.Volumes[device])
			})
		})
		d.optional("NextToken", next)
	}, nil
}
