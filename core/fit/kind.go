package fit

import (
	"crypto/sha256"
	"maps"
	"runtime"
	"slices"
	"sync"
	"weak"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	podutil "sigs.k8s.io/cluster-autoscaler/pkg/utils/pod"

	"github.com/outrigger-autoscaler/outrigger/internal/overlay"
)

// Kind is what pods that are alike to the scheduler have in common. It never changes.
type Kind struct {
	MilliCPU, Memory int64
	Priority         int32
	// Daemon and Mirror pods belong to their Node, and never move.
	Daemon, Mirror bool
	// Gated pods are not to be scheduled yet.
	Gated bool
	// Unsimulated names a need that the plugins are not asked about.
	Unsimulated string

	info *framework.PodInfo
	// extras are its requests for all but CPU and memory.
	extras map[corev1.ResourceName]int64
	// Each digest covers more than the last: what it asks of a Node's labels, then of
	// its taints, then of other pods, and at last all but its own labels.
	aim, choice, manner, shape digest
	// These select the pods that it must be near, that it keeps away, and that each of its spreads counts.
	sought, repelled, counted []selection
	// nodeKeys are the labels of a Node that it asks about.
	nodeKeys []string
	// namesHosts is for a pod that tells apart Nodes which differ only by name.
	namesHosts bool
	// plain is for one that asks a Node for nothing but CPU, memory and a place.
	plain bool
	// meek is for one that never preempts.
	meek bool
}

type digest [sha256.Size]byte

func digestOf(pod *corev1.Pod) digest {
	encoded, _ := pod.Marshal() // it sorts maps, and cannot fail
	return sha256.Sum256(encoded)
}

// kinds holds a weak.Pointer to each Kind that has pods, by the digest of its essence.
var kinds sync.Map

func kindOf(essence *corev1.Pod) *Kind {
	key := digestOf(essence)
	stored, _ := kinds.Load(key)
	pointer, _ := stored.(weak.Pointer[Kind])
	if kind := pointer.Value(); kind != nil {
		return kind
	}
	kind := newKind(essence)
	kinds.Store(key, weak.Make(kind))
	runtime.AddCleanup(kind, func(pointer weak.Pointer[Kind]) { kinds.CompareAndDelete(key, pointer) }, weak.Make(kind))
	return kind
}

func newKind(essence *corev1.Pod) *Kind {
	info, termErr := framework.NewPodInfo(essence)
	resources := info.CalculateResource().Resource // it caches, which must not happen later on two goroutines
	counted, spreadErr := spreadSelections(essence)
	spec := &essence.Spec
	k := &Kind{
		MilliCPU: resources.GetMilliCPU(), Memory: resources.GetMemory(),
		Priority: helpers.PodPriority(essence), Daemon: podutil.IsDaemonSetPod(essence), Mirror: podutil.IsMirrorPod(essence), info: info,
		sought: termSelections(info.RequiredAffinityTerms), repelled: termSelections(info.RequiredAntiAffinityTerms), counted: counted,
		Gated: len(spec.SchedulingGates) > 0,
	}
	if termErr != nil || spreadErr != nil {
		k.Unsimulated = "a selector that cannot be read"
	} else if len(spec.ResourceClaims) > 0 {
		k.Unsimulated = "a resource claim"
	}
	k.extras = overlay.Map(resources.GetScalarResources(), map[corev1.ResourceName]int64{corev1.ResourceEphemeralStorage: resources.GetEphemeralStorage()})
	if maps.DeleteFunc(k.extras, func(_ corev1.ResourceName, amount int64) bool { return amount == 0 }); len(k.extras) == 0 {
		k.extras = nil
	}
	k.plain = len(spec.Volumes)+len(spec.Containers[0].Ports)+len(k.extras) == 0
	k.meek = spec.PreemptionPolicy != nil && *spec.PreemptionPolicy == corev1.PreemptNever

	part := &corev1.Pod{Spec: corev1.PodSpec{NodeSelector: spec.NodeSelector}}
	k.nodeKeys = slices.Collect(maps.Keys(spec.NodeSelector))
	if spec.Affinity != nil && spec.Affinity.NodeAffinity != nil {
		part.Spec.Affinity = &corev1.Affinity{NodeAffinity: spec.Affinity.NodeAffinity}
		for _, term := range spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			k.namesHosts = k.namesHosts || len(term.MatchFields) > 0
			for _, requirement := range term.MatchExpressions {
				k.nodeKeys = append(k.nodeKeys, requirement.Key)
			}
		}
	}
	k.namesHosts = k.namesHosts || slices.Contains(k.nodeKeys, corev1.LabelHostname)
	for _, term := range slices.Concat(info.RequiredAffinityTerms, info.RequiredAntiAffinityTerms) {
		k.nodeKeys = append(k.nodeKeys, term.TopologyKey)
	}
	k.aim = digestOf(part)
	part.Spec.Tolerations = spec.Tolerations
	k.choice = digestOf(part)
	part.ObjectMeta = metav1.ObjectMeta{Namespace: essence.Namespace}
	part.Spec.Affinity, part.Spec.TopologySpreadConstraints = spec.Affinity, spec.TopologySpreadConstraints
	k.manner = digestOf(part)
	*part = *essence
	part.Labels = nil
	k.shape = digestOf(part)
	return k
}

// Request is how much of a resource a pod asks for.
func (k *Kind) Request(name corev1.ResourceName) float64 {
	// These two are asked of every pod in every plan.
	switch name {
	case corev1.ResourceCPU:
		return float64(k.MilliCPU) / 1000
	case corev1.ResourceMemory:
		return float64(k.Memory)
	}
	request := k.info.Pod.Spec.Containers[0].Resources.Requests[name]
	return request.AsApproximateFloat64()
}

// Sociable reports whether placing a pod can make room for this kind on a Node that has refused it.
func (k *Kind) Sociable() bool { return len(k.counted)+len(k.sought) > 0 }
