package awssim

import (
	"maps"
	"slices"
	"strconv"
)

type templateVersion struct {
	Launch
	name, id string
	number   int
}

func (s *Sim) describeTemplateVersions(p params) (body, *refusal) {
	size, refused := p.pageSize("MaxResults", 200, 200)
	if refused != nil {
		return nil, refused
	}
	wanted := p.list("LaunchTemplateVersion")
	templates, refused := s.requestedTemplates(p.Get("LaunchTemplateId"), p.Get("LaunchTemplateName"), wanted)
	if refused != nil {
		return nil, refused
	}
	var all []templateVersion
	for _, t := range templates {
		versions, refused := t.pick(wanted)
		if refused != nil {
			return nil, refused
		}
		all = append(all, versions...)
	}
	found, next := page(p, all, size)
	return func(d *document) {
		list(d, "launchTemplateVersionSet/item", found, d.templateVersion)
		d.optional("nextToken", next)
	}, nil
}

func (s *Sim) requestedTemplates(id, name string, versions []string) ([]*template, *refusal) {
	numbered := slices.ContainsFunc(versions, func(v string) bool { return v != latest && v != defaultVersion })
	switch {
	case id != "" && name != "":
		return nil, refuse("InvalidParameterCombination", "Specify either a launch template ID or a launch template name, but not both.")
	case id == "" && name == "" && (numbered || len(versions) == 0):
		return nil, refuse("MissingParameter", "Without a launch template ID or name, the versions must be $Latest, $Default or both.")
	}
	var found []*template
	for _, key := range slices.Sorted(maps.Keys(s.templates)) {
		if t := s.templates[key]; id == "" && name == "" || t.id == id || t.name == name {
			found = append(found, t)
		}
	}
	switch {
	case len(found) == 0 && id != "":
		return nil, refuse("InvalidLaunchTemplateId.NotFound", "The specified launch template, with template ID %s, does not exist.", id)
	case len(found) == 0 && name != "":
		return nil, refuse("InvalidLaunchTemplateName.NotFoundException", "The specified launch template, with template name %s, does not exist.", name)
	}
	return found, nil
}

// pick returns the wanted versions, or all, newest first and each once.
func (t *template) pick(wanted []string) ([]templateVersion, *refusal) {
	numbers := map[int]bool{}
	for _, version := range wanted {
		n, exists := t.number(version)
		if !exists {
			return nil, refuse("InvalidLaunchTemplateId.VersionNotFound", "Could not find launch template version %s for template %s.", strconv.Quote(version), t.id)
		}
		numbers[n] = true
	}
	var versions []templateVersion
	for i, launch := range slices.Backward(t.versions) {
		if len(wanted) == 0 || numbers[i+1] {
			versions = append(versions, templateVersion{launch, t.name, t.id, i + 1})
		}
	}
	return versions, nil
}

func (d *document) templateVersion(v templateVersion) {
	d.text("launchTemplateId", v.id).text("launchTemplateName", v.name)
	d.number("versionNumber", v.number).flag("defaultVersion", v.number == 1)
	d.in("launchTemplateData", func() {
		d.text("imageId", v.image()).optional("instanceType", v.InstanceType)
		if v.Cores > 0 || v.ThreadsPerCore > 0 {
			d.in("cpuOptions", func() { d.positive("coreCount", v.Cores).positive("threadsPerCore", v.ThreadsPerCore) })
		}
		if len(v.Volumes) > 0 {
			d.volumes("blockDeviceMappingSet/item", v.Volumes)
		}
		if v.Requirements != nil {
			d.in("instanceRequirements", func() { d.ec2Requirements(*v.Requirements) })
		}
	})
}

func (d *document) volumes(path string, sizes map[string]int) {
	list(d, path, slices.Sorted(maps.Keys(sizes)), func(device string) {
		d.text("deviceName", device).in("ebs", func() { d.positive("volumeSize", sizes[device]).text("volumeType", "gp3") })
	})
}
