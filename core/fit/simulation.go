package fit

import (
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/outrigger-autoscaler/outrigger/internal/overlay"
)

// Simulation is a cluster on which changes can be tried and taken back.
type Simulation struct {
	scheduler *Scheduler
	nodes     []*Node
	// nodeKeys are the labels, and extras the resources, that some pod asks about.
	nodeKeys []string
	extras   []corev1.ResourceName
	classes  map[string]int
	// standIns are a Node of each class that is no real host.
	standIns []*sketch
	roles    map[*Kind]*role
	index    roleIndex
	claims   map[string]int
	// alike names, for a Node that does not exist yet, one that does.
	alike     map[string]string
	templates int
	undo      []func()
	// nameless shows a Node to a volume's affinity as the plugin does, by its labels alone.
	nameless corev1.Node

	// These are made when first needed: gates by a kind's choice, and needs by its shape.
	gates       map[digest]*gate
	needs       map[digest]*needs
	territoryOf map[territoryKey]*territory
	territories []*territory
}

// place is a pod on a Node.
type place struct {
	pod  *Pod
	node *Node
}

// Simulate begins with no Nodes, and ends the Scheduler's last simulation. It must be given a pod of each kind that will take part.
func (s *Scheduler) Simulate(pods ...[]*Pod) *Simulation {
	simulation := &Simulation{
		scheduler: s, classes: map[string]int{}, roles: map[*Kind]*role{}, index: roleIndex{}, claims: map[string]int{}, alike: map[string]string{},
		gates: map[digest]*gate{}, needs: map[digest]*needs{}, territoryOf: map[territoryKey]*territory{},
	}
	var present []*Kind
	for _, some := range pods {
		for _, pod := range some {
			if _, seen := simulation.roles[pod.Kind]; !seen {
				simulation.roles[pod.Kind], present = nil, append(present, pod.Kind)
				simulation.nodeKeys = append(simulation.nodeKeys, pod.Kind.nodeKeys...)
				simulation.extras = slices.AppendSeq(simulation.extras, maps.Keys(pod.Kind.extras))
			}
		}
	}
	slices.Sort(simulation.nodeKeys)
	slices.Sort(simulation.extras)
	simulation.nodeKeys, simulation.extras = slices.Compact(simulation.nodeKeys), slices.Compact(simulation.extras)
	simulation.cast(present)
	s.lister.simulation, s.lister.related = simulation, nil
	return simulation
}

// Add puts in a Node with its pods, for good. It may not be called within a Try.
func (s *Simulation) Add(object *corev1.Node, pods []*Pod) *Node {
	return s.add(s.newNode(object, s.classify(object)), pods)
}

func (s *Simulation) add(n *Node, pods []*Pod) *Node {
	n.index, s.nodes = len(s.nodes), append(s.nodes, n)
	for _, t := range s.territories {
		t.survey(n)
		t.count(n, 1)
	}
	n.Pods, n.roles = make([]*Pod, 0, len(pods)), make([]*role, 0, len(pods))
	for _, pod := range pods {
		s.settle(pod, n)
	}
	return n
}

func (s *Simulation) settle(pod *Pod, n *Node) {
	r, at := s.roles[pod.Kind], place{pod, n}
	s.host(n, pod, r)
	r.places = append(r.places, at)
	s.count(r, at, 1)
}

// unsettle takes back the last call to settle.
func (s *Simulation) unsettle(n *Node) {
	r := n.roles[len(n.roles)-1]
	s.count(r, r.places[len(r.places)-1], -1)
	r.places = r.places[:len(r.places)-1]
	s.dropLast(n)
}

func (s *Simulation) count(r *role, at place, delta int) {
	r.count(at, delta)
	if at.pod.Kind.plain {
		return
	}
	spec := &at.pod.Kind.info.Pod.Spec
	for i := range spec.Volumes {
		if claim := spec.Volumes[i].PersistentVolumeClaim; claim != nil {
			s.claims[framework.GetNamespacedName(at.pod.Namespace, claim.ClaimName)] += delta
		}
	}
}

// Remove takes a Node out, with its pods.
func (s *Simulation) Remove(n *Node) {
	s.setRemoved(n, true, -1)
	s.undo = append(s.undo, func() { s.setRemoved(n, false, 1) })
}

func (s *Simulation) setRemoved(n *Node, removed bool, delta int) {
	n.removed = removed
	n.changed()
	for _, t := range s.territories {
		t.count(n, delta)
	}
	for i, pod := range n.Pods {
		s.count(n.roles[i], place{pod, n}, delta)
	}
}

// Try keeps the changes made by attempt only if it returns true. No Probe may be used across a Try that fails, nor a Node that it grew.
func (s *Simulation) Try(attempt func() bool) bool {
	mark := len(s.undo)
	if attempt() {
		return true
	}
	for _, undo := range slices.Backward(s.undo[mark:]) {
		undo()
	}
	s.undo = s.undo[:mark]
	return false
}

// Template is a Node that can be added any number of times.
type Template struct{ prototype *Node }

// Template prepares copies of a Node that start with the daemons' pods, and have the attach limits of the Node named like.
func (s *Simulation) Template(object *corev1.Node, daemons []*Pod, like string) *Template {
	s.templates++
	renamed := s.rename(object, "template_"+strconv.Itoa(s.templates), like)
	prototype := s.newNode(renamed, s.classify(renamed))
	for _, pod := range daemons {
		s.host(prototype, pod, s.roles[pod.Kind])
	}
	return &Template{prototype}
}

// rename takes a name with an underscore, which no real Node's has.
func (s *Simulation) rename(object *corev1.Node, name, like string) *corev1.Node {
	renamed := *object
	renamed.Name, renamed.Labels = name, overlay.Map(object.Labels, map[string]string{corev1.LabelHostname: name})
	s.alike[name] = like
	return &renamed
}

// Grow adds a copy of the template. No Probe made earlier may be used afterwards, except through its own Grow.
func (s *Simulation) Grow(t *Template) *Node {
	p := t.prototype
	n := s.add(s.newNode(s.rename(p.Node, "upcoming_"+strconv.Itoa(len(s.nodes)), s.alike[p.Name]), p.class), p.Pods)
	s.undo = append(s.undo, func() {
		for len(n.Pods) > 0 {
			s.unsettle(n)
		}
		s.setRemoved(n, true, -1)
		s.nodes = s.nodes[:n.index]
	})
	return n
}
