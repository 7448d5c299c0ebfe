package groups

import (
	"context"
	"maps"
	"slices"

	"github.com/outrigger-autoscaler/outrigger/internal/providerid"
	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers"
)

// MaxDeleteNodes is the most nodes that one request may name.
const MaxDeleteNodes = 5000

// Delete removes the named machines and slots, all or none, and lowers the target with them.
func (m *Manager) Delete(ctx context.Context, id string, nodes []*pb.ExternalGrpcNode) error {
	view, err := m.Snapshot().Group(id)
	if err != nil {
		return err
	}
	if len(nodes) == 0 || len(nodes) > MaxDeleteNodes {
		return providers.Errorf(providers.ErrInvalid, "nodes: name from 1 to %d nodes, not %d", MaxDeleteNodes, len(nodes))
	}
	if view.noLongerFailing(nodes) {
		return nil
	}
	return m.release(ctx, view, &write{nodes: nodes, apply: func(t *turn) error {
		slots, machines, err := t.resolve(nodes)
		state := &t.g.state
		switch {
		case state.Err != nil:
			return frozenError(state.Err.Error())
		case err != nil || len(slots)+len(machines) == 0:
			return err
		case len(machines) > 0 && state.NoShrink != nil:
			return providers.Errorf(providers.ErrRefused, "the group may not shrink: %v", state.NoShrink)
		}
		if err := t.checkMinimum(len(slots) + len(machines)); err != nil {
			return err
		}
		// Slots go first: that is the step that may lack a permission.
		if len(slots) > 0 {
			if err := t.resize(state.Target-len(slots), slots); err != nil {
				return err
			}
		}
		if len(machines) > 0 {
			return t.removeTogether(machines)
		}
		return nil
	}})
}

// noLongerFailing reports whether the request is only about creation errors
// whose window is over. The stock autoscaler sends it from a list up to two
// minutes old, and fetches a new list only once a delete has succeeded.
func (v *View) noLongerFailing(nodes []*pb.ExternalGrpcNode) bool {
	if v.muted == 0 {
		return false
	}
	muted := map[string]bool{}
	for _, member := range v.Members {
		muted[member.instance.GetId()] = member.Failure != nil && member.instance.GetStatus().GetErrorInfo() == nil
	}
	return !slices.ContainsFunc(nodes, func(node *pb.ExternalGrpcNode) bool {
		return node.GetAnnotations()[pb.MadeUpAnnotation] != pb.CreateError || !muted[node.GetProviderID()]
	})
}

// resolve finds what is still to be removed. A slot that has been filled and
// a machine that is leaving or has left need nothing; any other doubt fails the request.
func (t *turn) resolve(nodes []*pb.ExternalGrpcNode) (slots, machines []string, err error) {
	g := t.g
	byName, byNodeName := map[string][]providers.Machine{}, map[string][]providers.Machine{}
	for _, machine := range g.state.Machines {
		name := providerid.Parse(machine.ProviderID).Name
		byName[name] = append(byName[name], machine)
		if machine.NodeName != "" {
			byNodeName[machine.NodeName] = append(byNodeName[machine.NodeName], machine)
		}
	}
	namedSlots, namedMachines := map[string]bool{}, map[string]bool{}
	for i, node := range nodes {
		providerID := node.GetProviderID()
		if group, isSlot := slotGroup(providerID); isSlot && group == g.id {
			namedSlots[providerID] = true
			continue
		}
		id := providerid.Parse(providerID)
		matches := slices.DeleteFunc(slices.Clone(byName[id.Name]), func(machine providers.Machine) bool { return !providerid.Parse(machine.ProviderID).Same(id) })
		if len(matches) == 0 && node.GetName() != "" && t.m.nodes.Called(node.GetName()).ProviderID == providerID {
			matches = byNodeName[node.GetName()]
		}
		switch {
		case len(matches) == 0 && g.departed[id.Name].machine.Same(id):
		case len(matches) != 1:
			return nil, nil, providers.Errorf(providers.ErrInvalid, "nodes[%d]: providerID %.300q is not a machine of group %q", i, providerID, g.id)
		case matches[0].State != providers.Deleting:
			if madeUp(node) {
				if err := t.checkHasNoNode(matches[0]); err != nil {
					return nil, nil, err
				}
			}
			namedMachines[matches[0].ID] = true
		}
	}
	slots = slices.DeleteFunc(slices.Clone(g.slots), func(slot string) bool { return !namedSlots[slot] })
	return slots, slices.Sorted(maps.Keys(namedMachines)), nil
}

// checkHasNoNode guards a delete that comes with no drain.
func (t *turn) checkHasNoNode(machine providers.Machine) error {
	if node := t.m.nodes.OfOr(providerid.Parse(machine.ProviderID), machine.NodeName); node.Present() {
		return providers.Errorf(providers.ErrRefused, "%s was sent as a machine with no Node, but it is Node %q, which has not been drained", machine.ProviderID, node.Name)
	}
	if err := t.m.nodes.Watch.Err(); err != nil {
		return providers.Errorf(providers.ErrUnavailable, "cannot tell whether %s has a Node, since the cluster's Nodes cannot be watched: %v", machine.ProviderID, err)
	}
	return nil
}
