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
	// refused is by host name. It is nil unless only a host's own pods can keep the role off it.
	refused map[string]*fwk.Status
}

func (s *Scheduler) neighbours(r *role) *neighbours {
	n := &neighbours{scheduler: s, role: r}
	byHost := len(r.kind.sought) == 0 && repelsByHost(r.kind)
	for other := range r.related {
		other.watchers, byHost = append(other.watchers, n), byHost && repelsByHost(other.kind)
	}
	if byHost {
		n.refused = map[string]*fwk.Status{}
	}
	return n
}

func repelsByHost(kind *Kind) bool {
	return !slices.ContainsFunc(kind.info.RequiredAntiAffinityTerms, func(term fwk.AffinityTerm) bool { return term.TopologyKey != corev1.LabelHostname })
}

func (n *neighbours) refusal(node *Node) *fwk.Status {
	if known := n.refused[node.hostname]; known != nil {
		return known
	}
	if n.stage == nil {
		n.prepare()
	}
	refusal := n.stage.refusal(&node.bare)
	if refusal != nil && n.refused != nil {
		n.refused[node.hostname] = refusal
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
	delete(n.refused, at.node.hostname)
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
