package remote

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"go.uber.org/zap"

	"github.com/outrigger-autoscaler/outrigger/internal/providerid"
)

// nextState lays outages and doubts over what was heard, and keeps every pointer that it can. The caller holds mu.
func (c *client) nextState(before *State) *State {
	after := &State{Known: c.heard.known, Err: cmp.Or(c.outage, c.heard.incomplete), GPULabel: c.heard.gpuLabel}
	shared := sharedMachines(c.heard.groups)
	for _, id := range slices.Sorted(maps.Keys(c.heard.groups)) {
		group := c.heard.groups[id].Group
		group.Frozen = cmp.Or(group.Frozen, shared[id])
		for _, w := range c.doubts {
			if w.group == id {
				group.Doubt = max(group.Doubt, w.doubt(group.Target))
				group.Frozen = cmp.Or(group.Frozen, "the outcome of the last write is not known yet")
			}
		}
		if c.outage != nil {
			group.Frozen = c.outage.Error()
		}
		old := before.find(id)
		if old != nil && old.Template == group.Template && reflect.DeepEqual(old, &group) {
			after.Groups = append(after.Groups, old)
			continue
		}
		if c.outage == nil && group.Frozen != "" && (old == nil || old.Frozen != group.Frozen) {
			c.log.Warn("group is frozen", zap.String("group", id), zap.String("reason", group.Frozen))
		}
		after.Groups = append(after.Groups, &group)
	}
	switch {
	case fmt.Sprint(after.Err) == fmt.Sprint(before.Err):
		if after.Known == before.Known && after.GPULabel == before.GPULabel && slices.Equal(after.Groups, before.Groups) {
			return before
		}
	case after.Err != nil:
		c.log.Warn("some or all of a provider's groups are unknown", zap.Error(after.Err))
	default:
		c.log.Info("the provider lists all its groups")
	}
	return after
}

func (s *State) find(id string) *Group {
	if i, found := slices.BinarySearchFunc(s.Groups, id, func(group *Group, id string) int { return cmp.Compare(group.ID, id) }); found {
		return s.Groups[i]
	}
	return nil
}

// sharedMachines gives the reason to freeze each group that has a machine which is listed twice.
func sharedMachines(groups map[string]reading) map[string]string {
	type member struct{ group, providerID string }
	byName, reasons := map[string][]member{}, map[string]string{}
	for _, id := range slices.Sorted(maps.Keys(groups)) {
		for _, machine := range groups[id].Machines {
			name := providerid.Parse(machine.ProviderID).Name
			if name == "" {
				continue
			}
			i := slices.IndexFunc(byName[name], func(other member) bool { return providerid.SamePath(other.providerID, machine.ProviderID) })
			if i < 0 {
				byName[name] = append(byName[name], member{id, machine.ProviderID})
				continue
			}
			first := byName[name][i].group
			reason := fmt.Sprintf("the provider lists machine %.200q twice, in groups %.200q and %.200q", machine.ProviderID, first, id)
			reasons[first], reasons[id] = reason, reason
		}
	}
	return reasons
}
