package fit

import (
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
	// class is the same for Nodes that differ in no taint, and in no label that a pod asks about but the host name.
	class, index int
	removed      bool
	// Lent is for one whose free room is in use by pods that are left out, since others may preempt them.
	Lent bool

	*corev1.Node
	Pods    []*Pod
	shelves []*shelf
	bare    sketch
	// built is made when a plugin first asks.
	built *framework.NodeInfo
}

func newNode(object *corev1.Node, class int) *Node {
	free := object.Status.Allocatable
	return &Node{
		Node: object, bare: sketch{node: object}, class: class, index: unlisted,
		milliCPU: free.Cpu().MilliValue(), memory: free.Memory().Value(), slots: free.Pods().Value(),
	}
}

func (s *Simulation) classify(object *corev1.Node) int {
	var key strings.Builder
	key.WriteString(strconv.FormatBool(object.Spec.Unschedulable))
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
		s.classes[key.String()] = class
	}
	return class
}

func (n *Node) host(pod *Pod) {
	n.Pods = append(n.Pods, pod)
	n.take(pod.Kind, 1)
	if n.built != nil {
		n.built.AddPodInfo(pod.Kind.info)
	}
}

func (n *Node) dropLast() {
	last := len(n.Pods) - 1
	n.take(n.Pods[last].Kind, -1)
	n.Pods, n.built = n.Pods[:last], nil
}

func (n *Node) take(kind *Kind, times int64) {
	n.milliCPU, n.memory, n.slots = n.milliCPU-times*kind.MilliCPU, n.memory-times*kind.Memory, n.slots-times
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
