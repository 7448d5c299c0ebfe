package fit

import (
	"slices"
	"strings"

	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// stage is some plugins, prepared for one pod.
type stage struct {
	state   fwk.CycleState
	plugins []fwk.FilterPlugin
	// refusal holds for every Node.
	refusal *fwk.Status
}

func (s *Scheduler) prepare(pod *Pod, nodes []fwk.NodeInfo, plugins ...fwk.FilterPlugin) stage {
	prepared := stage{state: framework.NewCycleState()}
	for _, plugin := range plugins {
		var status *fwk.Status
		if early, has := plugin.(fwk.PreFilterPlugin); has {
			_, status = early.PreFilter(s.ctx, prepared.state, &pod.Pod, nodes)
		}
		if status.IsSuccess() {
			prepared.plugins = append(prepared.plugins, plugin)
		} else if !status.IsSkip() {
			return stage{refusal: status}
		}
	}
	return prepared
}

// prepared is what holds for a kind throughout a simulation.
type prepared struct {
	pod           *Pod
	static, local stage
	// verdicts are the static plugins', by class.
	verdicts []verdict
	// related are the kinds that bear on this one, among the first examined of the simulation's.
	related  []*Kind
	examined int
}

type verdict struct {
	known   bool
	refusal *fwk.Status
}

// Probe places pods of one kind. It is good until the simulation is changed by anything but itself.
type Probe struct {
	*prepared
	simulation *Simulation
	// neighbours is prepared when first needed, since most Nodes are ruled out before that.
	neighbours *stage
	spread     *spread
}

// Probe begins to place pods like this one.
func (s *Simulation) Probe(pod *Pod) *Probe {
	known := s.prepared[pod.Kind]
	if known == nil {
		unbound := *pod
		unbound.Spec.NodeName, unbound.DeletionTimestamp = "", nil
		known = &prepared{pod: &unbound}
		known.static = s.scheduler.prepare(&unbound, nil, s.scheduler.static...)
		known.local = s.scheduler.prepare(&unbound, nil, s.scheduler.local...)
		s.prepared[pod.Kind] = known
	}
	return &Probe{prepared: known, simulation: s}
}

func (p *Probe) run(stage *stage, n *Node) *fwk.Status {
	for _, plugin := range stage.plugins {
		if status := plugin.Filter(p.simulation.scheduler.ctx, stage.state, &p.pod.Pod, n.info()); !status.IsSuccess() {
			return status
		}
	}
	return stage.refusal
}

func (p *Probe) staticRefusal(n *Node) *fwk.Status {
	if p.pod.Kind.namesHosts {
		return p.run(&p.static, n)
	}
	if n.class.index >= len(p.verdicts) {
		p.verdicts = append(p.verdicts, make([]verdict, len(p.simulation.classes)-len(p.verdicts))...)
	}
	known := &p.verdicts[n.class.index]
	if !known.known {
		*known = verdict{true, p.run(&p.static, n)}
	}
	return known.refusal
}

func (p *Probe) refusal(n *Node) *fwk.Status {
	if refusal := p.staticRefusal(n); refusal != nil {
		return refusal
	}
	if refusal := p.localRefusal(n); refusal != nil {
		return refusal
	}
	if p.pod.Kind.spreads() {
		if refusal := p.run(p.spreadStage(), n); refusal != nil {
			return refusal
		}
	}
	return p.run(p.neighbourStage(), n)
}

func (p *Probe) localRefusal(n *Node) *fwk.Status {
	if p.pod.Kind.plain && p.hasRoom(n) {
		return nil
	}
	return p.run(&p.local, n)
}

func (p *Probe) relatedKinds() []*Kind {
	candidates := p.simulation.kinds
	if len(p.pod.Kind.counted) == 0 {
		candidates = p.simulation.repellent
	}
	for _, other := range candidates[p.examined:] {
		if p.pod.Kind.relatedTo(other) {
			p.related = append(p.related, other)
		}
	}
	p.examined = len(candidates)
	return p.related
}

// neighbourStage shows the affinity plugin only the Nodes that have pods which it could count.
func (p *Probe) neighbourStage() *stage {
	if kind := p.pod.Kind; p.neighbours == nil && kind.plain && len(kind.repelled)+len(kind.info.RequiredAffinityTerms) == 0 &&
		!slices.ContainsFunc(p.relatedKinds(), func(other *Kind) bool { return len(other.repelled) > 0 }) {
		p.neighbours = &stage{}
	}
	if p.neighbours == nil {
		var related []fwk.NodeInfo
		seen := map[*Node]bool{}
		for _, kind := range p.relatedKinds() {
			for n := range p.simulation.hosts[kind] {
				if !seen[n] {
					seen[n], related = true, append(related, n.info())
				}
			}
		}
		scheduler := p.simulation.scheduler
		scheduler.lister.related = related
		p.neighbours = new(scheduler.prepare(p.pod, related, scheduler.exclusiveVolumes, scheduler.affinity))
	}
	return p.neighbours
}

func (p *Probe) hasRoom(n *Node) bool {
	kind := p.pod.Kind
	return (kind.MilliCPU <= n.milliCPU || kind.MilliCPU == 0) && (kind.Memory <= n.memory || kind.Memory == 0) && n.slots > 0 && !n.removed &&
		(!n.Lent || !kind.meek)
}

// Fits reports whether the scheduler would let the pod run on the Node.
func (p *Probe) Fits(n *Node) bool { return p.hasRoom(n) && p.refusal(n) == nil }

// First finds the first Node that the pod fits, or nil. Given the same cursor,
// and a list that has only grown, it does not ask again where the answer cannot have changed.
func (p *Probe) First(nodes []*Node, cursor *int) *Node {
	for i := *cursor; i < len(nodes); i++ {
		n := nodes[i]
		possible := p.hasRoom(n) && p.staticRefusal(n) == nil
		if possible && p.refusal(n) == nil {
			return n
		}
		if i == *cursor && (!possible || !p.pod.Kind.Sociable()) {
			*cursor++
		}
	}
	return nil
}

// Place puts a pod of the probe's kind on a Node.
func (p *Probe) Place(pod *Pod, n *Node) {
	p.simulation.place(pod, n)
	if p.spread != nil {
		p.spread.add(pod, n)
	}
	if p.neighbours != nil {
		for _, plugin := range p.neighbours.plugins {
			if early, has := plugin.(fwk.PreFilterPlugin); has {
				early.PreFilterExtensions().AddPod(p.simulation.scheduler.ctx, p.neighbours.state, &p.pod.Pod, pod.info(), n.info())
			}
		}
	}
}

// Suits reports whether the pod would fit a new Node, were it not for other Nodes' pods.
func (p *Probe) Suits(t *Template) bool {
	return p.hasRoom(t.prototype) && p.staticRefusal(t.prototype) == nil && p.localRefusal(t.prototype) == nil
}

// Objection says why the pod would not fit a new Node. It is empty if it would.
func (p *Probe) Objection(t *Template) string {
	var refusal *fwk.Status
	if s := p.simulation; p.mindsDaemons(t) {
		s.Try(func() bool {
			n := s.Grow(t)
			refusal = s.Probe(p.pod).refusal(n)
			return false
		})
	} else {
		refusal = p.refusal(t.prototype)
	}
	if refusal == nil {
		return ""
	}
	return strings.Join(refusal.Reasons(), " and ")
}

func (p *Probe) mindsDaemons(t *Template) bool {
	return slices.ContainsFunc(t.prototype.Pods, func(daemon *Pod) bool { return p.pod.Kind.relatedTo(daemon.Kind) })
}

// Grow adds a new Node, and keeps the probe good.
func (p *Probe) Grow(t *Template) *Node {
	if p.mindsDaemons(t) {
		p.neighbours, p.spread = nil, nil
	} else if p.spread != nil {
		p.spread.prepared = nil
	}
	return p.simulation.Grow(t)
}
