package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
)

// neighbours is the pod affinity plugin, prepared once for a role and then told of each related pod that comes or goes.
type neighbours struct {
	scheduler *Scheduler
	role      *role
	// stage is nil until it is needed.
	stage *stage
	// byHost is for a role that only a Node's own pods can keep off it. Then refused holds, by a Node's index, until they change.
	byHost  bool
	refused []bool
}

func (s *Scheduler) neighbours(r *role) *neighbours {
	n := &neighbours{scheduler: s, role: r, byHost: len(r.kind.sought) == 0 && repelsByHost(r.kind)}
	for other := range r.related {
		other.watchers, n.byHost = append(other.watchers, n), n.byHost && repelsByHost(other.kind)
	}
	return n
}

func repelsByHost(kind *Kind) bool {
	return !slices.ContainsFunc(kind.info.RequiredAntiAffinityTerms, func(term fwk.AffinityTerm) bool { return term.TopologyKey != corev1.LabelHostname })
}

func (n *neighbours) hasRefused(node *Node) bool {
	return n != nil && node.index < len(n.refused) && n.refused[node.index]
}

func (n *neighbours) refusal(node *Node) *fwk.Status {
	if n.stage == nil {
		n.prepare()
	}
	refusal := n.stage.refusal(&node.bare)
	if refusal != nil && n.byHost && node.index != unlisted {
		n.refused = append(n.refused, make([]bool, max(node.index+1-len(n.refused), 0))...)
		n.refused[node.index] = true
	}
	return refusal
}

// prepare shows the plugin only the pods that it could count.
func (n *neighbours) prepare() {
	var shown []fwk.NodeInfo
	for other := range n.role.related {
		for _, at := range other.places {
			if !at.node.removed {
				shown = append(shown, &sketch{node: at.node.Node, pods: []fwk.PodInfo{at.pod.Kind.info}})
			}
		}
	}
	n.scheduler.lister.related = shown
	n.stage = n.scheduler.prepare(n.role.pod, shown, n.scheduler.affinity)
}

func (n *neighbours) count(at place, delta int) {
	if n.hasRefused(at.node) {
		n.refused[at.node.index] = false
	}
	if n.stage == nil || len(n.stage.plugins) == 0 {
		n.stage = nil // a plugin that found nothing to check has kept no counts
		return
	}
	counts := n.scheduler.affinity.PreFilterExtensions()
	change := counts.AddPod
	if delta < 0 {
		change = counts.RemovePod
	}
	change(n.scheduler.ctx, n.stage.state, n.role.pod, at.pod.Kind.info, &at.node.bare)
}
