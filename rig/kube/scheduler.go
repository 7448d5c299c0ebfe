package kube

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	podresources "k8s.io/component-helpers/resource"
	helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/component-helpers/storage/volume"
)

// placement is the scheduler's view. It shares no code with the core's, so that each checks the other.
type placement struct {
	*Cluster
	nodes []*corev1.Node
	pods  map[*corev1.Node][]*corev1.Pod
}

// schedule binds each pod to a Node that it fits: one that it prefers, and then the one with the fewest pods. It never preempts.
func (c *Cluster) schedule() {
	pending := slices.DeleteFunc(c.PodsOn(""), func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	if len(pending) == 0 {
		return
	}
	p := placement{c, All[*corev1.Node](c), map[*corev1.Node][]*corev1.Pod{}}
	for _, node := range p.nodes {
		p.pods[node] = c.PodsOn(node.Name)
	}
	slices.SortStableFunc(pending, func(a, b *corev1.Pod) int { return cmp.Compare(helpers.PodPriority(b), helpers.PodPriority(a)) })
	for _, pod := range pending {
		var best *corev1.Node
		for _, node := range p.nodes {
			if (best == nil || p.score(pod, node) > p.score(pod, best)) && p.fits(pod, node) {
				best = node
			}
		}
		if best != nil {
			p.pods[best] = append(p.pods[best], pod)
			Edit(c, pod, func(pod *corev1.Pod) { pod.Spec.NodeName, pod.Status.Conditions = best.Name, nil })
		} else if len(pod.Status.Conditions) == 0 {
			Edit(c, pod, func(pod *corev1.Pod) {
				pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}}
			})
		}
	}
}

func (p placement) score(pod *corev1.Pod, node *corev1.Node) int64 {
	score := -int64(len(p.pods[node]))
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		if terms, err := nodeaffinity.NewPreferredSchedulingTerms(affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution); err == nil {
			score += terms.Score(node) << 32
		}
	}
	return score
}

func (p placement) fits(pod *corev1.Pod, node *corev1.Node) bool {
	together := append(slices.Clone(p.pods[node]), pod)
	return !node.Spec.Unschedulable && suits(pod, node) && hasRoom(node, together) && portsDiffer(together) &&
		p.volumesAttach(node, together) && p.neighboursAgree(pod, node) && p.spreads(pod, node)
}

func suits(pod *corev1.Pod, node *corev1.Node) bool {
	return affine(pod, node) && !slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && !slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
			return (t.Key == "" || t.Key == taint.Key) && (t.Operator == corev1.TolerationOpExists || t.Value == taint.Value)
		})
	})
}

func affine(pod *corev1.Pod, node *corev1.Node) bool {
	matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node)
	return matches
}

func hasRoom(node *corev1.Node, pods []*corev1.Pod) bool {
	left := node.Status.Allocatable.DeepCopy()
	for _, pod := range pods {
		for name, request := range podresources.PodRequests(pod, podresources.PodResourcesOptions{}) {
			room := left[name]
			if room.Sub(request); room.Sign() < 0 {
				return false
			}
			left[name] = room
		}
	}
	return left.Pods().CmpInt64(int64(len(pods))) >= 0
}

func portsDiffer(pods []*corev1.Pod) bool {
	taken := map[int32]bool{}
	for _, pod := range pods {
		for _, port := range pod.Spec.Containers[0].Ports {
			if port.HostPort != 0 && taken[port.HostPort] {
				return false
			}
			taken[port.HostPort] = true
		}
	}
	return true
}

// volumesAttach knows only claims that are bound, and one CSI driver to a Node.
func (p placement) volumesAttach(node *corev1.Node, pods []*corev1.Pod) bool {
	attached := map[string]bool{}
	for _, pod := range pods {
		for _, mounted := range pod.Spec.Volumes {
			if mounted.PersistentVolumeClaim == nil {
				continue
			}
			claim := Get[*corev1.PersistentVolumeClaim](p.Cluster, pod.Namespace, mounted.PersistentVolumeClaim.ClaimName)
			if claim == nil || volume.CheckNodeAffinity(Get[*corev1.PersistentVolume](p.Cluster, "", claim.Spec.VolumeName), node.Labels) != nil {
				return false
			}
			attached[claim.Spec.VolumeName] = true
		}
	}
	csi := Get[*storagev1.CSINode](p.Cluster, "", node.Name)
	return csi == nil || len(attached) <= int(*csi.Spec.Drivers[0].Allocatable.Count)
}

// neighboursAgree checks the pod's own terms, and not those of the pods that are there.
func (p placement) neighboursAgree(pod *corev1.Pod, node *corev1.Node) bool {
	near := func(term corev1.PodAffinityTerm) bool {
		return slices.ContainsFunc(p.nodes, func(other *corev1.Node) bool {
			return other.Labels[term.TopologyKey] == node.Labels[term.TopologyKey] &&
				slices.ContainsFunc(p.pods[other], func(there *corev1.Pod) bool { return selects(term.LabelSelector, there) })
		})
	}
	affinity := cmp.Or(pod.Spec.Affinity, &corev1.Affinity{})
	wanted := cmp.Or(affinity.PodAffinity, &corev1.PodAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution
	shunned := cmp.Or(affinity.PodAntiAffinity, &corev1.PodAntiAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution
	return !slices.ContainsFunc(shunned, near) && !slices.ContainsFunc(wanted, func(term corev1.PodAffinityTerm) bool { return !near(term) })
}

func (p placement) spreads(pod *corev1.Pod, node *corev1.Node) bool {
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		counts := map[string]int32{}
		for _, other := range p.nodes {
			if domain, has := other.Labels[constraint.TopologyKey]; has && affine(pod, other) {
				counts[domain] += int32(len(slices.DeleteFunc(slices.Clone(p.pods[other]), func(there *corev1.Pod) bool {
					return there.DeletionTimestamp != nil || !selects(constraint.LabelSelector, there)
				})))
			}
		}
		here, has := counts[node.Labels[constraint.TopologyKey]]
		if !has || here+1-slices.Min(slices.Collect(maps.Values(counts))) > constraint.MaxSkew {
			return false
		}
	}
	return true
}
