package fit

import (
	"slices"
	"strings"

	fwk "k8s.io/kube-scheduler/framework"
)

// Probe places pods of one Likeness. It is good until the simulation is changed by anything but itself.
type Probe struct {
	simulation *Simulation
	kind       *Kind
	role       *role
	// needs is nil for a plain kind.
	needs *needs
	// exclusive is prepared when first needed, since most Nodes are ruled out before that.
	exclusive *stage
	// The last search was of row, and all before next refused the pod while its spreads had these ceilings.
	row      *Row
	next     int
	ceilings []int
}

// Probe begins to place pods of this kind, or like it.
func (s *Simulation) Probe(kind *Kind) *Probe {
	r := s.roles[kind]
	if r.static == nil {
		s.prepare(r)
	}
	p := &Probe{simulation: s, kind: kind, role: r}
	if !kind.plain {
		p.needs = s.needsOf(kind)
	}
	return p
}

func (s *Simulation) prepare(r *role) {
	if s.gates[r.kind.choice] == nil {
		s.gates[r.kind.choice] = s.scheduler.gate(r.kind, s.scheduler.cordon, s.scheduler.taints, s.scheduler.nodeAffinity)
	}
	r.static = s.gates[r.kind.choice]
	for i, counted := range r.kind.counted {
		r.spreads = append(r.spreads, s.spread(r, r.kind.info.Pod.Spec.TopologySpreadConstraints[i], counted))
	}
	if len(r.related)+len(r.kind.sought) > 0 {
		r.neighbours = s.neighbours(r)
	}
}

func (p *Probe) hasRoom(n *Node) bool {
	kind := p.kind
	return (kind.MilliCPU <= n.milliCPU || kind.MilliCPU == 0) && (kind.Memory <= n.memory || kind.Memory == 0) && n.slots > 0 && !n.removed &&
		(!n.Lent || !kind.meek)
}

// mayTake rules out most Nodes without asking a plugin again.
func (p *Probe) mayTake(n *Node) bool {
	return p.hasRoom(n) && p.role.static.refusal(n) == nil && (p.kind.plain || n.hasExtras(p.needs.extras) && p.simulation.reaches(n, p.needs))
}

func (p *Probe) localRefusal(n *Node) *fwk.Status {
	if p.kind.plain && p.hasRoom(n) {
		return nil
	}
	needs := p.simulation.needsOf(p.kind)
	if refusal := needs.local.refusal(n.info()); refusal != nil {
		return refusal
	}
	return needs.volumes.refusal(n.info())
}

// podRefusal is the verdict on a Node whose labels and taints suit the pod. The ceilings must be up to date.
func (p *Probe) podRefusal(n *Node) *fwk.Status {
	if refusal := p.localRefusal(n); refusal != nil {
		return refusal
	}
	for i, spread := range p.role.spreads {
		if refusal := spread.refusal(n, p.ceilings[i]); refusal != nil {
			return refusal
		}
	}
	if !p.kind.plain {
		if scheduler := p.simulation.scheduler; p.exclusive == nil {
			p.exclusive = scheduler.prepare(p.kind.info.Pod, nil, scheduler.exclusiveVolumes)
		}
		if refusal := p.exclusive.refusal(n.info()); refusal != nil {
			return refusal
		}
	}
	if p.role.neighbours == nil {
		return nil
	}
	return p.role.neighbours.refusal(n)
}

// measure brings the ceilings up to date. Once one has risen, a Node that refused the pod may take it.
func (p *Probe) measure() {
	if p.ceilings == nil {
		p.ceilings = make([]int, len(p.role.spreads))
	}
	for i, spread := range p.role.spreads {
		ceiling := spread.ceiling()
		if ceiling > p.ceilings[i] {
			p.row = nil
		}
		p.ceilings[i] = ceiling
	}
}

// First finds the first Node that the pod fits, or nil. The cursor, which begins at zero, marks how
// much of the row will never take the pod, and is good for later Probes while nothing is removed or taken back.
func (p *Probe) First(row *Row, cursor *int) (found *Node) {
	kind, i := p.kind, *cursor
	if p.measure(); p.row == row {
		i = p.next
	}
	need, never := roomOf(kind.MilliCPU, kind.Memory), i == *cursor
	for i = row.skip(i, need); i < len(row.nodes); {
		if n := row.nodes[i]; p.mayTake(n) && !n.refuses[p.role] {
			if p.podRefusal(n) == nil {
				found = n
				break
			}
			if never && kind.Sociable() {
				*cursor, never = i, false
			}
		}
		if i++; i%shelfSize == 0 {
			i = row.skip(i, need)
		}
	}
	if never {
		*cursor = i
	}
	p.row, p.next = row, i
	return found
}

// Place puts a pod of the probe's Likeness on a Node.
func (p *Probe) Place(pod *Pod, n *Node) {
	s := p.simulation
	s.settle(pod, n)
	s.undo, p.exclusive = append(s.undo, func() { s.unsettle(n) }), nil
}

// Suits reports whether the pod would fit a new Node, were it not for other Nodes' pods, or for what only the slow plugins for volumes know.
func (p *Probe) Suits(t *Template) bool {
	return p.mayTake(t.prototype) && (p.kind.plain || p.needs.volumes.blanket == nil && p.needs.local.refusal(t.prototype.info()) == nil)
}

// Objection says why the pod would not fit a new Node. It is empty if it would.
func (p *Probe) Objection(t *Template) string {
	refusal := p.role.static.refusal(t.prototype)
	switch s := p.simulation; {
	case refusal != nil:
	case p.mindsDaemons(t):
		s.Try(func() bool {
			n, fresh := s.Grow(t), s.Probe(p.kind)
			fresh.measure()
			refusal = fresh.podRefusal(n)
			return false
		})
	default:
		p.measure()
		refusal = p.podRefusal(t.prototype)
	}
	if refusal == nil {
		return ""
	}
	return strings.Join(refusal.Reasons(), " and ")
}

func (p *Probe) mindsDaemons(t *Template) bool {
	return (p.role.neighbours != nil || len(p.role.spreads) > 0) &&
		slices.ContainsFunc(t.prototype.roles, p.role.minds)
}

// Grow adds a new Node, and keeps the probe good.
func (p *Probe) Grow(t *Template) *Node {
	if len(p.kind.sought) > 0 && p.mindsDaemons(t) {
		p.row = nil
	}
	p.exclusive = nil
	return p.simulation.Grow(t)
}
