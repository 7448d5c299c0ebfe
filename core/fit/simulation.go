package fit

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// Simulation is a cluster on which changes can be tried and taken back.
type Simulation struct {
	scheduler *Scheduler
	classes   []*class
	classOf   map[string]*class
	// hosts counts each kind's pods on each Node; repellent lists the kinds that have anti-affinity.
	hosts     map[*Kind]map[*Node]int
	kinds     []*Kind
	repellent []*Kind
	claims    map[string]int
	// alike names, for a Node that does not exist yet, one that does.
	alike    map[string]string
	prepared map[*Kind]*prepared
	undo     []func()
	made     int
}

// class is the Nodes that have the same taints and labels, but for the host name.
type class struct {
	index int
	nodes []*Node
}

// Node is a Node in a simulation.
type Node struct {
	*corev1.Node
	Pods []*Pod
	// Lent is for one whose free room is in use by pods that are left out, since others may preempt them.
	Lent bool

	class   *class
	removed bool
	// What is free. Most refusals come down to these, and need no plugin.
	milliCPU, memory, slots int64
	// built is made when a plugin first asks.
	built *framework.NodeInfo
}

// Simulate begins with no Nodes, and ends the Scheduler's last simulation.
func (s *Scheduler) Simulate() *Simulation {
	s.lister.related = nil
	s.lister.simulation = &Simulation{
		scheduler: s, classOf: map[string]*class{}, hosts: map[*Kind]map[*Node]int{},
		claims: map[string]int{}, alike: map[string]string{}, prepared: map[*Kind]*prepared{},
	}
	return s.lister.simulation
}

// Add puts in a Node with its pods, for good.
func (s *Simulation) Add(object *corev1.Node, pods []*Pod) *Node {
	return s.add(newNode(object, s.classify(object)), pods)
}

func newNode(object *corev1.Node, class *class) *Node {
	free := object.Status.Allocatable
	return &Node{Node: object, class: class, milliCPU: free.Cpu().MilliValue(), memory: free.Memory().Value(), slots: free.Pods().Value()}
}

func (s *Simulation) add(n *Node, pods []*Pod) *Node {
	n.class.nodes = append(n.class.nodes, n)
	n.Pods = make([]*Pod, 0, len(pods))
	for _, pod := range pods {
		n.host(pod)
		s.count(pod, n, 1)
	}
	return n
}

func (s *Simulation) classify(object *corev1.Node) *class {
	var key strings.Builder
	key.WriteString(strconv.FormatBool(object.Spec.Unschedulable))
	for _, name := range slices.Sorted(maps.Keys(object.Labels)) {
		if key.WriteString("," + name); name != corev1.LabelHostname {
			key.WriteString("=" + object.Labels[name])
		}
	}
	for _, taint := range object.Spec.Taints {
		key.WriteString(";" + taint.ToString())
	}
	if s.classOf[key.String()] == nil {
		s.classes = append(s.classes, &class{index: len(s.classes)})
		s.classOf[key.String()] = s.classes[len(s.classes)-1]
	}
	return s.classOf[key.String()]
}

func (n *Node) host(pod *Pod) {
	n.Pods = append(n.Pods, pod)
	n.milliCPU, n.memory, n.slots = n.milliCPU-pod.Kind.MilliCPU, n.memory-pod.Kind.Memory, n.slots-1
	if n.built != nil {
		n.built.AddPodInfo(pod.info())
	}
}

func (n *Node) info() *framework.NodeInfo {
	if n.built == nil {
		n.built = framework.NewNodeInfo()
		n.built.SetNode(n.Node)
		for _, pod := range n.Pods {
			n.built.AddPodInfo(pod.info())
		}
	}
	return n.built
}

func (s *Simulation) count(pod *Pod, n *Node, delta int) {
	hosts := s.hosts[pod.Kind]
	if hosts == nil {
		hosts = map[*Node]int{}
		s.hosts[pod.Kind], s.kinds = hosts, append(s.kinds, pod.Kind)
		if len(pod.Kind.repelled) > 0 {
			s.repellent = append(s.repellent, pod.Kind)
		}
	}
	if hosts[n] += delta; hosts[n] == 0 {
		delete(hosts, n)
	}
	for i := range pod.Spec.Volumes {
		if claim := pod.Spec.Volumes[i].PersistentVolumeClaim; claim != nil {
			s.claims[framework.GetNamespacedName(pod.Namespace, claim.ClaimName)] += delta
		}
	}
}

func (s *Simulation) place(pod *Pod, n *Node) {
	n.host(pod)
	s.count(pod, n, 1)
	s.undo = append(s.undo, func() {
		n.Pods, n.built = n.Pods[:len(n.Pods)-1], nil
		n.milliCPU, n.memory, n.slots = n.milliCPU+pod.Kind.MilliCPU, n.memory+pod.Kind.Memory, n.slots+1
		s.count(pod, n, -1)
	})
}

// Remove takes a Node out, with its pods.
func (s *Simulation) Remove(n *Node) {
	s.setRemoved(n, true, -1)
	s.undo = append(s.undo, func() { s.setRemoved(n, false, 1) })
}

func (s *Simulation) setRemoved(n *Node, removed bool, delta int) {
	n.removed = removed
	for _, pod := range n.Pods {
		s.count(pod, n, delta)
	}
}

// Try keeps the changes made by attempt only if it returns true. No Probe may be used across a Try that fails.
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
	prototype := newNode(s.rename(object, like), nil)
	prototype.class = s.classify(prototype.Node)
	for _, pod := range daemons {
		prototype.host(pod)
	}
	return &Template{prototype}
}

func (s *Simulation) rename(object *corev1.Node, like string) *corev1.Node {
	s.made++
	renamed := *object
	renamed.Name = "upcoming_" + strconv.Itoa(s.made) // no real Node's name has an underscore
	renamed.Labels = make(map[string]string, len(object.Labels)+1)
	maps.Copy(renamed.Labels, object.Labels)
	renamed.Labels[corev1.LabelHostname], s.alike[renamed.Name] = renamed.Name, like
	return &renamed
}

// Grow adds a copy of the template. No Probe made earlier may be used afterwards, except through its own Grow.
func (s *Simulation) Grow(t *Template) *Node {
	p := t.prototype
	n := s.add(newNode(s.rename(p.Node, s.alike[p.Name]), p.class), p.Pods)
	s.undo = append(s.undo, func() {
		s.setRemoved(n, true, -1)
		n.class.nodes = n.class.nodes[:len(n.class.nodes)-1]
		delete(s.alike, n.Name)
	})
	return n
}
