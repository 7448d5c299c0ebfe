package rig

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

// Machine is one that a site has, and has not begun to destroy.
type Machine struct {
	Group, Name string
	// Node makes what its kubelet registers. It is nil until the machine has booted.
	Node func() *corev1.Node
	// CloudController is for a machine whose Node is deleted for it. Other Nodes are left to their provider.
	CloudController bool
}

// Loss is a machine that had a Node and was destroyed or powered off.
type Loss struct {
	Machine
	At time.Time
	// Pods were on it then, stopping or not. Daemons, static pods and finished ones are left out.
	Pods []*corev1.Pod
}

type kubelets struct {
	cluster *kube.Cluster
	admit   func(Machine, *corev1.Node) bool
	joined  map[string]Machine
	losses  []Loss
}

// OnJoin lets admit edit each Node before it registers, or turn it away until the next step. It must not use the Rig.
func (r *Rig) OnJoin(admit func(Machine, *corev1.Node) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.kubelets.admit = admit
}

// Losses are in the order in which they happened.
func (r *Rig) Losses() []Loss {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.kubelets.losses)
}

func (k *kubelets) sync(machines []Machine) {
	gone := maps.Clone(k.joined)
	for _, machine := range machines {
		if machine.Node == nil {
			continue
		}
		if _, joined := gone[machine.Name]; !joined {
			k.join(machine)
		}
		delete(gone, machine.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(gone)) {
		k.lose(gone[name])
	}
}

// join registers once in a boot, or adopts the Node that is there, as a kubelet does.
func (k *kubelets) join(machine Machine) {
	node := machine.Node()
	if k.admit != nil && !k.admit(machine, node) {
		return
	}
	if k.joined[machine.Name] = machine; kube.Get[*corev1.Node](k.cluster, "", node.Name) == nil {
		k.cluster.Apply(node)
	} else {
		kube.Edit(k.cluster, node, func(old *corev1.Node) { kube.SetReady(old, true) })
	}
}

func (k *kubelets) lose(machine Machine) {
	delete(k.joined, machine.Name)
	k.losses = append(k.losses, Loss{machine, time.Now(), slices.DeleteFunc(k.cluster.PodsOn(machine.Name), func(pod *corev1.Pod) bool {
		return fit.Finished(pod) || kube.Daemon(pod) || pod.Annotations[corev1.MirrorPodAnnotationKey] != ""
	})})
	if node := machine.Node(); machine.CloudController {
		k.cluster.Remove(node)
	} else {
		kube.Edit(k.cluster, node, func(old *corev1.Node) { kube.SetReady(old, false) })
	}
}
