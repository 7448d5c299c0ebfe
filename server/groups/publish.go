package groups

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/outrigger-autoscaler/outrigger/internal/providerid"
	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server/template"
)

// startGrace is how long the back ends that have been listed wait for those that are slow.
const startGrace = 3 * time.Second

// publish replaces the snapshot, rebuilding only the views that changed. The caller holds mu.
func (m *Manager) publish() {
	previous := m.snapshot.Load()
	next := &Snapshot{nodes: m.nodes, owners: previous.owners, byNodeName: previous.byNodeName, byID: make(map[string]*View, len(previous.byID)), NodeGroups: &pb.NodeGroupsResponse{}, Superseded: make(chan struct{})}
	served, clashes := m.servedGroups()
	learnedMore := m.relearn && m.learned.Observe(m.samples(served))
	now := time.Now()
	for _, g := range served {
		frozen := cmp.Or(clashes[g.id], asText(g.frozenReason(m.polling)))
		paused, floor := m.steer(g.id, now)
		if paused {
			frozen = cmp.Or(frozen, pausedReason)
		}
		if g.dirty || learnedMore || g.view.ScheduledMin != floor || g.view.Frozen != frozen || g.view.muted != g.mutedCount() {
			view := g.buildView(frozen, floor, m.dryRun, &m.learned)
			m.logChanges(g.view, view)
			g.view, g.dirty = view, false
		}
		next.byID[g.id] = g.view
		next.Views = append(next.Views, g.view)
		next.NodeGroups.NodeGroups = append(next.NodeGroups.NodeGroups, g.view.NodeGroup)
	}
	if m.reindex {
		next.owners, next.byNodeName = indexOwners(next.Views, len(previous.owners))
		m.nodes.Forget(func(name string) bool { return next.owners[name] != nil })
	}
	m.reindex, m.relearn = false, false
	m.describeBackends(next)
	next.DryRun, next.ConfigProblem, next.Warnings = m.dryRun, m.configProblem, m.unsteered(next)
	for _, warning := range next.Warnings {
		if _, logged := slices.BinarySearch(previous.Warnings, warning); !logged {
			m.log.Warn(warning)
		}
	}

	becameReady := !m.everReady && next.Err == nil
	if becameReady {
		for _, clash := range clashes {
			select {
			case m.fatal <- errors.New(clash):
			default:
			}
			return
		}
	}
	m.snapshot.Store(next)
	close(previous.Superseded)
	if becameReady {
		m.log.Info("serving", zap.Int("groups", len(next.Views)))
		m.everReady = true
		close(m.ready)
	}
}

// servedGroups lists the groups by id. Of two with one id it keeps the first, with the reason to freeze it.
func (m *Manager) servedGroups() (served []*group, clashes map[string]string) {
	for _, b := range m.backends {
		for _, g := range b.groups {
			served = append(served, g)
		}
	}
	slices.SortFunc(served, func(a, b *group) int {
		if a.id != b.id {
			return cmp.Compare(a.id, b.id)
		}
		return cmp.Compare(a.backend.Name, b.backend.Name)
	})
	clashes = map[string]string{}
	for i := 1; i < len(served); i++ {
		if first, second := served[i-1], served[i]; first.id == second.id {
			clashes[first.id] = fmt.Sprintf("back ends %s and %s both have a group %q; give one of them a prefix in the config file", first.backend.Name, second.backend.Name, first.id)
		}
	}
	return slices.CompactFunc(served, func(a, b *group) bool { return a.id == b.id }), clashes
}

func (m *Manager) samples(served []*group) []template.Sample {
	var samples []template.Sample
	for _, g := range served {
		for _, machine := range g.state.Machines {
			if node := m.nodes.Of(providerid.Parse(machine.ProviderID)); node != nil && node.Object != nil && node.ProviderID != "" {
				samples = append(samples, template.Sample{Group: g.id, Shape: machine.Shape, Node: node.Object})
			}
		}
	}
	return samples
}

func indexOwners(views []*View, sizeHint int) (owners map[string][]owner, byNodeName map[string]string) {
	owners, byNodeName = make(map[string][]owner, sizeHint), map[string]string{}
	for _, view := range views {
		for _, member := range view.Members {
			if !member.Placeholder {
				owners[member.ID.Name] = append(owners[member.ID.Name], owner{member.ID, view.NodeGroup.GetId()})
			}
			if member.nodeName != "" {
				byNodeName[member.nodeName] = view.NodeGroup.GetId()
			}
		}
	}
	return owners, byNodeName
}

// describeBackends fills in the back ends' health, and whether there is enough to serve.
func (m *Manager) describeBackends(next *Snapshot) {
	anyListed, anyPending := false, false
	for _, b := range m.backends {
		next.Backends = append(next.Backends, BackendView{Name: b.Name, ListedAt: b.listedAt, Failure: b.failure, Ignored: b.ignored, backend: b, listedFrom: b.readFrom()})
		if next.GPUs.Label == "" {
			next.GPUs = b.GPUs
		}
		switch {
		case !b.listedAt.IsZero():
			anyListed = true
		case b.failure != nil:
			next.Partial = providers.Errorf(providers.ErrUnavailable, "back end %s has not been listed yet: %s", b.Name, b.failure.Message)
		default:
			next.Partial = providers.Errorf(providers.ErrUnavailable, "back end %s has not been listed yet", b.Name)
			anyPending = true
		}
	}
	if !anyListed || anyPending && time.Since(m.started) < startGrace {
		next.Err = next.Partial
	}
}

func (m *Manager) logChanges(before, after *View) {
	if before == nil {
		before = &View{}
	}
	group := zap.String("group", after.NodeGroup.GetId())
	switch after.Frozen {
	case before.Frozen:
	case "":
		m.log.Info("group is no longer frozen", group)
	case pausedReason:
		m.log.Info("group is paused", group)
	default:
		m.log.Error("group is frozen", group, zap.String("reason", after.Frozen))
	}
	for _, warning := range after.Warnings {
		if !slices.Contains(before.Warnings, warning) {
			m.log.Warn("group needs attention", group, zap.String("reason", warning))
		}
	}
}
