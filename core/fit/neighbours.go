package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
)

// neighbours is the pod affinity plugin, prepared once for a role. The plugin asks only whether a domain has
// a pod, not how many. So it knows of one related pod for each role and class of Node, on a host that does not
// exist, and is shown a real Node's own pods only while it judges that Node.
type neighbours struct {
	simulation *Simulation
	role       *role
	// stage is nil until it is needed.
	stage *stage
	// byHost is for a role that only a Node's own pods can keep off it.
	byHost bool
}

func (s *Simulation) neighbours(r *role) *neighbours {
	n := &neighbours{simulation: s, role: r, byHost: len(r.kind.sought) == 0 && repelsByHost(r.kind)}
	for other := range r.related {
		other.watch(n)
		n.byHost = n.byHost && repelsByHost(other.kind)
	}
	return n
}

func repelsByHost(kind *Kind) bool {
	return !slices.ContainsFunc(kind.info.RequiredAntiAffinityTerms, func(term fwk.AffinityTerm) bool { return term.TopologyKey != corev1.LabelHostname })
}

func (n *neighbours) refusal(node *Node) *fwk.Status {
	if n.stage == nil {
		n.prepare()
	}
	var residents []*role
	for _, other := range node.roles {
		if n.role.related[other] && !slices.Contains(residents, other) {
			residents = append(residents, other)
			n.tell(other, &node.bare, 1)
		}
	}
	refusal := n.stage.refusal(&node.bare)
	for _, other := range residents {
		n.tell(other, &node.bare, -1)
	}
	if refusal != nil && n.byHost {
		if node.refuses == nil {
			node.refuses = map[*role]bool{}
		}
		node.refuses[n.role] = true
	}
	return refusal
}

func (n *neighbours) prepare() {
	var shown []fwk.NodeInfo
	for other := range n.role.related {
		for class := range other.inClass {
			shown = append(shown, &sketch{node: n.simulation.standIns[class].node, pods: []fwk.PodInfo{other.kind.info}})
		}
	}
	scheduler := n.simulation.scheduler
	scheduler.lister.related = shown
	n.stage = scheduler.prepare(n.role.kind.info.Pod, shown, scheduler.affinity)
}

// count hears that a class has gained its first pod of a role, or lost its last.
func (n *neighbours) count(other *role, class, delta int) {
	if n.stage == nil || len(n.stage.plugins) == 0 {
		n.stage = nil // a plugin that found nothing to check has kept no counts
		return
	}
	n.tell(other, n.simulation.standIns[class], delta)
}

func (n *neighbours) tell(other *role, node *sketch, delta int) {
	scheduler := n.simulation.scheduler
	change := scheduler.affinity.AddPod
	if delta < 0 {
		change = scheduler.affinity.RemovePod
	}
	change(scheduler.ctx, n.stage.state, n.role.kind.info.Pod, other.kind.info, node)
}
