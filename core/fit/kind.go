package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	helpers "k8s.io/component-helpers/scheduling/corev1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	podutil "sigs.k8s.io/cluster-autoscaler/pkg/utils/pod"
)

// Kind is what pods that are alike to the scheduler have in common. It never changes.
type Kind struct {
	Requests         corev1.ResourceList
	MilliCPU, Memory int64
	Priority         int32
	// Daemon and Mirror pods belong to their Node, and never move.
	Daemon, Mirror bool
	// Unsimulated names a need that the plugins are not asked about.
	Unsimulated string

	info *framework.PodInfo
	// counted select the pods that its affinity and spread depend on, and repelled those that it keeps away.
	counted, repelled []labels.Selector
	// namesHosts is for a pod that tells apart Nodes which differ only by name.
	namesHosts bool
	// plain is for one that asks a Node for nothing but CPU, memory and a place.
	plain bool
	// meek is for one that never preempts.
	meek bool
}

func newKind(essence *corev1.Pod) *Kind {
	info, err := framework.NewPodInfo(essence)
	resources := info.CalculateResource().Resource // it caches, which must not happen later on two goroutines
	k := &Kind{
		Requests: essence.Spec.Containers[0].Resources.Requests, MilliCPU: resources.GetMilliCPU(), Memory: resources.GetMemory(),
		Priority: helpers.PodPriority(essence), Daemon: podutil.IsDaemonSetPod(essence), Mirror: podutil.IsMirrorPod(essence), info: info,
	}
	if err != nil {
		k.Unsimulated = "an affinity that cannot be read"
	} else if len(essence.Spec.ResourceClaims) > 0 {
		k.Unsimulated = "a resource claim"
	}
	k.plain = len(essence.Spec.Volumes)+len(essence.Spec.Containers[0].Ports)+len(resources.GetScalarResources()) == 0 && resources.GetEphemeralStorage() == 0
	k.meek = essence.Spec.PreemptionPolicy != nil && *essence.Spec.PreemptionPolicy == corev1.PreemptNever
	k.repelled = selectors(info.RequiredAntiAffinityTerms)
	k.counted = slices.Concat(k.repelled, selectors(info.RequiredAffinityTerms))
	for _, constraint := range essence.Spec.TopologySpreadConstraints {
		if selector, err := metav1.LabelSelectorAsSelector(constraint.LabelSelector); err == nil {
			k.counted = append(k.counted, selector)
		}
	}
	_, k.namesHosts = essence.Spec.NodeSelector[corev1.LabelHostname]
	if affinity := essence.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		for _, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			k.namesHosts = k.namesHosts || len(term.MatchFields) > 0 ||
				slices.ContainsFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool { return r.Key == corev1.LabelHostname })
		}
	}
	return k
}

func selectors(terms []fwk.AffinityTerm) (all []labels.Selector) {
	for _, term := range terms {
		all = append(all, term.Selector)
	}
	return all
}

func (k *Kind) selectedBy(selectors []labels.Selector) bool {
	return slices.ContainsFunc(selectors, func(s labels.Selector) bool { return s.Matches(labels.Set(k.info.Pod.Labels)) })
}

// relatedTo reports whether other's pods may bear on where this kind fits. It ignores namespaces, so it errs towards yes.
func (k *Kind) relatedTo(other *Kind) bool {
	return other.selectedBy(k.counted) || k.selectedBy(other.repelled)
}

func (k *Kind) spreads() bool { return len(k.info.Pod.Spec.TopologySpreadConstraints) > 0 }

// Sociable reports whether placing a pod can make room for this kind on a Node that has refused it.
func (k *Kind) Sociable() bool { return k.spreads() || len(k.info.RequiredAffinityTerms) > 0 }
