package fleet

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/internal/providerid"
	"github.com/outrigger-autoscaler/outrigger/providers"
)

const (
	// failedHostRest is how long a host that failed to boot is passed over.
	failedHostRest = time.Hour
	deletionTaint  = "ToBeDeletedByClusterAutoscaler"
)

// reading is a pool's listing joined with its book and the cluster's Nodes.
type reading struct {
	Pool
	order    uint64
	queued   int
	reported map[string]providers.Reported
	machines []*machine
	// dropped are the goals of hosts that have left the config. They must not apply if one comes back.
	dropped map[string]entry
}

type machine struct {
	Member
	traits
	// usualID is the providerID that it would have if its Member gave none.
	usualID providerid.ID
	// stored is its entry in the book, and goal what that and the machine's own mark add up to.
	stored entry
	goal   Goal
	// node is certainly the machine's Node. suspect names one that only may be.
	node    *corev1.Node
	suspect string
}

func newReading(p Pool, b *book, order uint64) *reading {
	r := &reading{Pool: p, order: order, queued: b.Queued, reported: b.Reported}
	unlisted := maps.Clone(b.Machines)
	for _, member := range p.Members {
		delete(unlisted, member.ID)
		r.add(member, b.Machines[member.ID])
	}
	// A host that is no longer in the config is no longer ours. A VM may only be missing from the listing.
	if p.Reusable {
		// One that was chosen just now may be in the newer config of another instance.
		maps.DeleteFunc(unlisted, func(_ string, e entry) bool { return e.Goal == "" || e.Goal != Stopping && e.age() < bootPatience })
		r.dropped = unlisted
	} else {
		for id, e := range unlisted {
			r.add(Member{ID: id, UUID: id, Phase: Absent}, e)
		}
		slices.SortFunc(r.machines, func(a, b *machine) int { return cmp.Compare(a.ID, b.ID) })
	}
	return r
}

func (r *reading) add(member Member, stored entry) {
	member.ProviderID = cmp.Or(member.ProviderID, r.Scheme+member.ID)
	if r.Reusable {
		member.Shape.Key = cmp.Or(member.Shape.Key, stored.Shape, r.Scheme+member.ID)
	}
	m := &machine{Member: member, stored: stored, goal: cmp.Or(member.Goal, stored.Goal)}
	m.traits, m.usualID = traitsOf(member.ProviderID, member.NodeName, member.UUID), providerid.Parse(r.Scheme+member.ID)
	switch {
	case m.Maintenance:
		m.goal = "" // a removal that resumed afterwards would come with no drain
	case stored.Goal == Stopping:
		m.goal = Stopping
	case m.goal == "" && !r.Reusable:
		m.goal = Running
	case !m.ReadAt.IsZero() && m.ReadAt.Unix() < stored.UsedAt:
		// Another instance has chosen it since, so an On is from its last use.
	case m.goal == Starting && m.Phase == On && member.Goal == "" && (stored.Claimed || !r.Reusable):
		m.goal = Running
	}
	r.machines = append(r.machines, m)
}

// isMember leaves out a host that someone else powered on until it has a Node:
// what the autoscaler is not told of, it cannot remove as unregistered.
func (m *machine) isMember() bool {
	return !m.Maintenance && (m.goal != "" || m.node != nil && m.Phase != Off)
}

// abandoned is a host that lost power while its Node was being removed. It is in no
// group, so no autoscaler would finish that removal or lift its taint.
func (m *machine) abandoned() bool {
	return !m.Maintenance && m.goal == "" && m.Phase == Off && m.suspect == "" && doomed(m.node) && !providers.Ready(m.node)
}

// tended is a machine that steps are taken for. A host that is off still gets its Node's providerID:
// the autoscaler gives up no machine that a Node without one may be, in any group.
func (m *machine) tended() bool {
	return m.isMember() || m.abandoned() || !m.Maintenance && m.node != nil && m.node.Spec.ProviderID == ""
}

func (r *reading) byID() map[string]*machine {
	machines := make(map[string]*machine, len(r.machines))
	for _, m := range r.machines {
		machines[m.ID] = m
	}
	return machines
}

func (r *reading) target() int {
	target := r.queued
	for _, m := range r.machines {
		if m.isMember() && m.goal != Stopping {
			target++
		}
	}
	return target
}

// spares lists the hosts that can be powered on, the longest unused first.
func (r *reading) spares() []*machine {
	var spares []*machine
	for _, m := range r.machines {
		if r.Reusable && m.goal == "" && m.Phase == Off && !m.Maintenance && !cordoned(m.node) && !m.resting() {
			spares = append(spares, m)
		}
	}
	slices.SortStableFunc(spares, func(a, b *machine) int { return cmp.Compare(a.stored.UsedAt, b.stored.UsedAt) })
	return spares
}

func (m *machine) resting() bool { return time.Since(time.Unix(m.stored.FailedAt, 0)) < failedHostRest }

func cordoned(node *corev1.Node) bool { return doomed(node) || node != nil && node.Spec.Unschedulable }

func doomed(node *corev1.Node) bool {
	return node != nil && slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == deletionTaint })
}

// freshReports gives the figures of Ready Nodes that differ from those written down: for each shape, of the Node with least memory.
func (r *reading) freshReports() map[string]providers.Reported {
	least := map[string]*corev1.Node{}
	for _, m := range r.machines {
		if m.node == nil || m.Shape.Key == "" || !providers.Ready(m.node) || m.node.Status.Allocatable.Memory().IsZero() {
			continue
		}
		if providers.MayAwaitDevices(m.node) && lacksAny(m.node, r.reported[m.Shape.Key]) {
			continue
		}
		if other := least[m.Shape.Key]; other == nil || m.node.Status.Allocatable.Memory().Cmp(*other.Status.Allocatable.Memory()) < 0 {
			least[m.Shape.Key] = m.node
		}
	}
	fresh := map[string]providers.Reported{}
	for key, node := range least {
		if report := providers.ReportOf(node); !report.Equal(r.reported[key]) {
			fresh[key] = report
		}
	}
	return fresh
}

func lacksAny(node *corev1.Node, reported providers.Reported) bool {
	for name, before := range reported.Allocatable {
		if now := node.Status.Allocatable[name]; now.IsZero() && !before.IsZero() {
			return true
		}
	}
	return false
}
