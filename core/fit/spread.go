package fit

import (
	"sort"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/podtopologyspread"
	"k8s.io/utils/ptr"
)

var (
	tooSkewed  = fwk.NewStatus(fwk.Unschedulable, podtopologyspread.ErrReasonConstraintsNotMatch)
	unlabelled = fwk.NewStatus(fwk.UnschedulableAndUnresolvable, podtopologyspread.ErrReasonNodeLabelNotMatch)
)

// spread keeps the counts of one topology spread constraint. The scheduler's plugin cannot: it
// tracks only its two emptiest domains, and so must count the whole cluster again after each placement.
type spread struct {
	territory *territory
	// lead is how many pods a domain may have more than the emptiest, and still take this one.
	lead, minDomains int
	pods             map[domain]int
	// exceeding[i] is how many domains have more than i pods.
	exceeding []int
}

func (s *Simulation) spread(r *role, constraint corev1.TopologySpreadConstraint, counted selection) *spread {
	made := &spread{
		territory: s.territory(r.kind, constraint), pods: map[domain]int{},
		lead: int(constraint.MaxSkew), minDomains: int(ptr.Deref(constraint.MinDomains, 1)),
	}
	if counted.selector.Matches(labels.Set(r.kind.info.Pod.Labels)) {
		made.lead--
	}
	if counted.selector.Empty() {
		return made // the scheduler takes it to match this pod and no other
	}
	for _, other := range s.index.selected(counted) {
		other.counters = append(other.counters, made)
		for _, at := range other.places {
			if !at.node.removed {
				made.count(at, 1)
			}
		}
	}
	return made
}

func (s *spread) count(at place, delta int) {
	d := s.territory.domainOf(at.node)
	if d == outside || at.pod.DeletionTimestamp != nil {
		return
	}
	lower := min(s.pods[d], s.pods[d]+delta)
	if lower == len(s.exceeding) {
		s.exceeding = append(s.exceeding, 0)
	}
	s.exceeding[lower] += delta
	s.pods[d] += delta
}

// ceiling is the most pods that a domain may have and still take this one.
func (s *spread) ceiling() int {
	domains := s.territory.inhabited
	if domains < s.minDomains {
		return s.lead
	}
	return s.lead + sort.Search(len(s.exceeding), func(i int) bool { return s.exceeding[i] < domains })
}

// refusal is for a Node whose labels and taints suit the pod.
func (s *spread) refusal(n *Node, ceiling int) *fwk.Status {
	switch d := s.territory.domainOf(n); {
	case d == outside:
		return unlabelled
	case s.pods[d] > ceiling:
		return tooSkewed
	}
	return nil
}
