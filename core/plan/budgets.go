package plan

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/cluster-autoscaler/pkg/core/scaledown/pdb"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
)

// budgets tracks what the PodDisruptionBudgets still allow. The stock tracker tries each
// budget on each pod, so there is one tracker for each label that some budgets require.
type budgets struct {
	// The rules of draining ask only for MatchingPdbs.
	pdb.RemainingPdbTracker
	trackers map[requirement]pdb.RemainingPdbTracker
}

// requirement is the part of a budget's selector that it is filed under. Its label is zero if it requires none.
type requirement struct {
	namespace string
	label     label
}

func newBudgets(all []*policyv1.PodDisruptionBudget) (*budgets, error) {
	sharing := map[requirement]int{}
	for _, budget := range all {
		for _, r := range requiredBy(budget) {
			sharing[r]++
		}
	}
	filed := map[requirement][]*policyv1.PodDisruptionBudget{}
	for _, budget := range all {
		rarest := slices.MinFunc(requiredBy(budget), func(a, b requirement) int { return cmp.Compare(sharing[a], sharing[b]) })
		filed[rarest] = append(filed[rarest], budget)
	}
	b := &budgets{trackers: map[requirement]pdb.RemainingPdbTracker{}}
	for r, some := range filed {
		b.trackers[r] = pdb.NewBasicRemainingPdbTracker()
		if err := b.trackers[r].SetPdbs(some); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func requiredBy(budget *policyv1.PodDisruptionBudget) (all []requirement) {
	if budget.Spec.Selector == nil || len(budget.Spec.Selector.MatchLabels) == 0 {
		return []requirement{{namespace: budget.Namespace}}
	}
	for key, value := range budget.Spec.Selector.MatchLabels {
		all = append(all, requirement{budget.Namespace, label{key, value}})
	}
	return all
}

// covering lists the trackers that may have a budget for the pod.
func (b *budgets) covering(pod *corev1.Pod) (trackers []pdb.RemainingPdbTracker) {
	if len(b.trackers) == 0 {
		return nil
	}
	add := func(l label) {
		if tracker := b.trackers[requirement{pod.Namespace, l}]; tracker != nil {
			trackers = append(trackers, tracker)
		}
	}
	add(label{})
	for key, value := range pod.Labels {
		add(label{key, value})
	}
	return trackers
}

func (b *budgets) MatchingPdbs(pod *corev1.Pod) (matching []*policyv1.PodDisruptionBudget) {
	for _, tracker := range b.covering(pod) {
		matching = append(matching, tracker.MatchingPdbs(pod)...)
	}
	return matching
}

func (b *budgets) sort(pods []*fit.Pod) map[pdb.RemainingPdbTracker][]*corev1.Pod {
	sorted := map[pdb.RemainingPdbTracker][]*corev1.Pod{}
	for _, pod := range pods {
		object := new(pod.Object())
		for _, tracker := range b.covering(object) {
			sorted[tracker] = append(sorted[tracker], object)
		}
	}
	return sorted
}

// allow reports whether each of the pods may be evicted, and whether all may be at once.
func (b *budgets) allow(pods []*fit.Pod) (each, atOnce bool) {
	each, atOnce = true, true
	for tracker, covered := range b.sort(pods) {
		allowed, together, _ := tracker.CanRemovePods(covered)
		each, atOnce = each && allowed, atOnce && together
	}
	return each, atOnce
}

func (b *budgets) spend(pods []*fit.Pod) {
	for tracker, covered := range b.sort(pods) {
		tracker.RemovePods(covered)
	}
}
