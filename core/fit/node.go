package fit

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// unlisted is the index of a template's Node, which is in no cluster.
const unlisted = -1

// Node is a Node in a simulation.
type Node struct {
	// What is free. Most refusals come down to these, and need no plugin.
	milliCPU, memory, slots int64
	extras                  []int64
	// refuses holds roles that its own pods were found to keep off it.
	refuses map[*role]bool
	// class is the same for Nodes that differ in no taint, and in no label that a pod asks about but the host name.
	class, index int
	removed      bool
	// Lent is for one whose free room is in use by pods that are left out, since others may preempt them.
	Lent bool

	*corev1.Node
	Pods    []*Pod
	roles   []*role
	shelves []*shelf
	bare    sketch
	// built is made when a plugin first asks.
	built *framework.NodeInfo
}

// extra is an amount of a resource other than CPU and memory, by its place in the simulation's list.
type extra struct {
	index  int
	amount int64
}

func (s *Simulation) extrasOf(kind *Kind) (all []extra) {
	for name, amount := range kind.extras {
		all = append(all, extra{slices.Index(s.extras, name), amount})
	}
	return all
}

func (n *Node) hasExtras(asked []extra) bool {
	return !slices.ContainsFunc(asked, func(e extra) bool { return e.amount > n.extras[e.index] })
}

func (s *Simulation) newNode(object *corev1.Node, class int) *Node {
	free := object.Status.Allocatable
	n := &Node{
		Node: object, bare: sketch{node: object}, class: class, index: unlisted,
		milliCPU: free.Cpu().MilliValue(), memory: free.Memory().Value(), slots: free.Pods().Value(),
	}
	for _, name := range s.extras {
		amount := free[name]
		n.extras = append(n.extras, amount.Value())
	}
	return n
}

func (s *Simulation) classify(object *corev1.Node) int {
	_, named := object.Labels[corev1.LabelHostname]
	var key strings.Builder
	key.WriteString(strconv.FormatBool(object.Spec.Unschedulable) + strconv.FormatBool(named))
	for _, name := range s.nodeKeys {
		if value, has := object.Labels[name]; has && name != corev1.LabelHostname {
			key.WriteString("," + name + "=" + value)
		}
	}
	for _, taint := range object.Spec.Taints {
		key.WriteString(";" + taint.ToString())
	}
	class, known := s.classes[key.String()]
	if !known {
		class = len(s.classes)
		standIn := object
		if named {
			standIn = s.rename(object, "class_"+strconv.Itoa(class), "")
		}
		s.classes[key.String()], s.standIns = class, append(s.standIns, &sketch{node: standIn})
	}
	return class
}

func (s *Simulation) host(n *Node, pod *Pod, r *role) {
	n.Pods, n.roles = append(n.Pods, pod), append(n.roles, r)
	s.take(n, pod.Kind, 1)
	if n.built != nil {
		n.built.AddPodInfo(pod.Kind.info)
	}
}

func (s *Simulation) dropLast(n *Node) {
	last := len(n.Pods) - 1
	s.take(n, n.Pods[last].Kind, -1)
	n.Pods, n.roles, n.built, n.refuses = n.Pods[:last], n.roles[:last], nil, nil
}

func (s *Simulation) take(n *Node, kind *Kind, times int64) {
	n.milliCPU, n.memory, n.slots = n.milliCPU-times*kind.MilliCPU, n.memory-times*kind.Memory, n.slots-times
	if !kind.plain {
		for _, e := range s.extrasOf(kind) {
			n.extras[e.index] -= times * e.amount
		}
	}
	n.changed()
}

func (n *Node) changed() {
	for _, shelf := range n.shelves {
		shelf.measured = false
	}
}

func (n *Node) info() *framework.NodeInfo {
	if n.built == nil {
		n.built = framework.NewNodeInfo()
		n.built.SetNode(n.Node)
		for _, pod := range n.Pods {
			n.built.AddPodInfo(pod.Kind.info)
		}
	}
	return n.built
}
