package fit

import (
	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
)

// spread feeds the topology spread plugin. That plugin must count afresh after
// each placement, since it tracks only its two emptiest domains. So it is shown
// a digest of the cluster, from which it gets the same counts and the same minimum.
type spread struct {
	// byHost is for a pod that tells the Nodes of a class apart. Otherwise each class is shown as one Node.
	byHost bool
	// everyHost is for one that counts host names, so that no empty Node can stand for the others.
	everyHost bool
	digests   map[*Node]*digest
	shown     []fwk.NodeInfo
	// cursors skip, in each class, the Nodes that are removed or have a digest.
	cursors  map[*class]int
	prepared *stage
}

// digest is a Node with only the pods that may be counted. The plugin reads nothing else of it.
type digest struct {
	fwk.NodeInfo
	node *corev1.Node
	pods []fwk.PodInfo
}

func (d *digest) Node() *corev1.Node     { return d.node }
func (d *digest) GetPods() []fwk.PodInfo { return d.pods }

func (p *Probe) spreadStage() *stage {
	if p.spread == nil {
		p.spread = p.newSpread()
	}
	s := p.spread
	if s.prepared != nil {
		return s.prepared
	}
	shown := s.shown
	for _, class := range p.simulation.classes {
		i := s.cursors[class]
		for i < len(class.nodes) && (class.nodes[i].removed || s.byHost && s.digests[class.nodes[i]] != nil) {
			i++
		}
		s.cursors[class] = i
		for _, n := range class.nodes[i:] {
			if !n.removed && s.digests[s.standIn(n)] == nil {
				shown = append(shown, &digest{node: n.Node})
			}
			if !s.everyHost {
				break
			}
		}
	}
	scheduler := p.simulation.scheduler
	s.prepared = new(scheduler.prepare(p.pod, shown, scheduler.spread))
	return s.prepared
}

func (p *Probe) newSpread() *spread {
	s := &spread{everyHost: p.pod.Kind.namesHosts, byHost: p.pod.Kind.namesHosts, digests: map[*Node]*digest{}, cursors: map[*class]int{}}
	for _, constraint := range p.pod.Spec.TopologySpreadConstraints {
		if constraint.TopologyKey == corev1.LabelHostname {
			s.byHost, s.everyHost = true, s.everyHost || constraint.MinDomains != nil
		}
	}
	for _, kind := range p.relatedKinds() {
		for n := range p.simulation.hosts[kind] {
			for _, pod := range n.Pods {
				if pod.Kind == kind {
					s.add(pod, n)
				}
			}
		}
	}
	return s
}

func (s *spread) standIn(n *Node) *Node {
	if s.byHost {
		return n
	}
	return n.class.nodes[0]
}

func (s *spread) add(pod *Pod, n *Node) {
	n = s.standIn(n)
	if s.digests[n] == nil {
		s.digests[n] = &digest{node: n.Node}
		s.shown = append(s.shown, s.digests[n])
	}
	s.digests[n].pods, s.prepared = append(s.digests[n].pods, pod.info()), nil
}
