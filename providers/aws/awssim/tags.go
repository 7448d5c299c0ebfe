package awssim

import (
	"maps"
	"unicode/utf8"
)

func (s *Sim) createOrUpdateTags(p params) (body, *refusal) {
	return nil, s.editTags(p, func(tags map[string]string, key, value string) { tags[key] = value })
}

func (s *Sim) deleteTags(p params) (body, *refusal) {
	return nil, s.editTags(p, func(tags map[string]string, key, _ string) { delete(tags, key) })
}

// editTags applies all of a request's edits or none.
func (s *Sim) editTags(p params, edit func(tags map[string]string, key, value string)) *refusal {
	edited := map[*group]map[string]string{}
	for _, entry := range p.entries("Tags.member", ".Key") {
		g, refused := s.requestedGroup(p.Get(entry + ".ResourceId"))
		key, value := p.Get(entry+".Key"), p.Get(entry+".Value")
		switch {
		case refused != nil:
			return refused
		case p.Get(entry+".ResourceType") != "auto-scaling-group":
			return invalid("The only supported ResourceType is auto-scaling-group")
		case p.Get("Action") == "CreateOrUpdateTags" && !p.Has(entry+".PropagateAtLaunch"):
			return invalid("Incomplete tags information for these tags - [PropagateAtLaunch is missing for %s]", key)
		case key == "" || utf8.RuneCountInString(key) > 128:
			return invalid("Value '%s' at 'tags.member.key' failed to satisfy constraint: Member must have length between 1 and 128", key)
		case utf8.RuneCountInString(value) > 256:
			return invalid("Value '%s' at 'tags.member.value' failed to satisfy constraint: Member must have length less than or equal to 256", value)
		}
		if edited[g] == nil {
			edited[g] = maps.Clone(g.Tags)
		}
		if edit(edited[g], key, value); len(edited[g]) > max(50, len(g.Tags)) {
			return refuse("LimitExceeded", "You may not have more than 50 tags on an Auto Scaling group")
		}
	}
	for g, tags := range edited {
		g.Tags = tags
		s.settle(g, s.now)
	}
	return nil
}
