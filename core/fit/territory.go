package fit

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/utils/ptr"
)

// domain stands for one value of a topology key, such as a zone.
type domain int32

const outside domain = -1

// territory is the Nodes that a spread counts on, sorted into domains. Many spreads share one.
type territory struct {
	gate *gate
	key  string
	// A Node needs the keys of all the pod's spreads.
	needed []string
	named  map[string]domain
	// domains is by a Node's index, and nodes counts each domain's.
	domains   []domain
	nodes     []int
	inhabited int
}

type territoryKey struct {
	choice                       digest
	key, needed                  string
	honoursLabels, honoursTaints bool
}

func (s *Simulation) territory(kind *Kind, constraint corev1.TopologySpreadConstraint) *territory {
	var needed []string
	for _, each := range kind.info.Pod.Spec.TopologySpreadConstraints {
		needed = append(needed, each.TopologyKey)
	}
	id := territoryKey{
		choice: kind.aim, key: constraint.TopologyKey, needed: strings.Join(needed, ","),
		honoursLabels: ptr.Deref(constraint.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor) == corev1.NodeInclusionPolicyHonor,
		honoursTaints: ptr.Deref(constraint.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyHonor,
	}
	if id.honoursTaints {
		id.choice = kind.choice
	}
	if known := s.territoryOf[id]; known != nil {
		return known
	}
	var plugins []fwk.FilterPlugin
	if id.honoursLabels {
		plugins = append(plugins, s.scheduler.nodeAffinity)
	}
	if id.honoursTaints {
		plugins = append(plugins, s.scheduler.taints)
	}
	t := &territory{gate: s.scheduler.gate(kind, plugins...), key: id.key, needed: needed, named: map[string]domain{}}
	for _, n := range s.nodes {
		if t.survey(n); !n.removed {
			t.count(n, 1)
		}
	}
	s.territoryOf[id], s.territories = t, append(s.territories, t)
	return t
}

// survey finds the domain of the newest Node.
func (t *territory) survey(n *Node) { t.domains = append(t.domains[:n.index], t.find(n)) }

func (t *territory) find(n *Node) domain {
	if t.gate.refusal(n) != nil || slices.ContainsFunc(t.needed, func(key string) bool { _, has := n.Labels[key]; return !has }) {
		return outside
	}
	d, known := t.named[n.Labels[t.key]]
	if !known {
		d = domain(len(t.nodes)) //nolint:gosec // there are no more than Nodes
		t.named[n.Labels[t.key]], t.nodes = d, append(t.nodes, 0)
	}
	return d
}

func (t *territory) domainOf(n *Node) domain {
	if n.index == unlisted {
		return t.find(n)
	}
	return t.domains[n.index]
}

func (t *territory) count(n *Node, delta int) {
	if d := t.domains[n.index]; d != outside {
		if t.nodes[d] == 0 || t.nodes[d]+delta == 0 {
			t.inhabited += delta
		}
		t.nodes[d] += delta
	}
}
