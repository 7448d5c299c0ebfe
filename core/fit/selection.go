package fit

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	operator "k8s.io/apimachinery/pkg/selection"
	fwk "k8s.io/kube-scheduler/framework"
)

// selection is the pods that an affinity term or a spread is about.
type selection struct {
	selector labels.Selector
	// namespaces holds just NamespaceAll where a selector picks them, so it errs towards more.
	namespaces []string
}

func termSelections(terms []fwk.AffinityTerm) (all []selection) {
	for _, term := range terms {
		namespaces := []string{metav1.NamespaceAll}
		if labels.MatchesNothing(term.NamespaceSelector) {
			namespaces = slices.Collect(maps.Keys(term.Namespaces))
		}
		all = append(all, selection{term.Selector, namespaces})
	}
	return all
}

func spreadSelections(pod *corev1.Pod) (all []selection, err error) {
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		selector, err := metav1.LabelSelectorAsSelector(constraint.LabelSelector)
		if err != nil {
			return nil, err
		}
		own := labels.Set{}
		for _, key := range constraint.MatchLabelKeys {
			if value, has := pod.Labels[key]; has {
				own[key] = value
			}
		}
		same, _ := labels.SelectorFromValidatedSet(own).Requirements()
		all = append(all, selection{selector.Add(same...), []string{pod.Namespace}})
	}
	return all, nil
}

// label is a pod's, with no value where only the key matters.
type label struct {
	key, value string
	valued     bool
}

// mentions lists the labels that the selection tells pods apart by.
func (s selection) mentions() (all []label) {
	requirements, _ := s.selector.Requirements()
	for _, requirement := range requirements {
		all = append(all, label{key: requirement.Key()})
		for _, value := range requirement.ValuesUnsorted() {
			all = append(all, label{requirement.Key(), value, true})
		}
	}
	return all
}

// roleIndex finds roles by namespace and label. Each is also listed under NamespaceAll, and under the zero label.
type roleIndex map[address][]*role

type address struct {
	namespace string
	label     label
}

func (index roleIndex) add(r *role, own []label) {
	for _, namespace := range slices.Compact([]string{r.kind.info.Pod.Namespace, metav1.NamespaceAll}) {
		for _, l := range append(own, label{}) {
			index[address{namespace, l}] = append(index[address{namespace, l}], r)
		}
	}
}

// selected looks only at the roles that meet the selection's narrowest requirement.
func (index roleIndex) selected(s selection) (roles []*role) {
	requirements, selects := s.selector.Requirements()
	if !selects {
		return nil
	}
	for _, namespace := range s.namespaces {
		fewest := [][]*role{index[address{namespace: namespace}]}
		least := len(fewest[0])
		for _, requirement := range requirements {
			if op := requirement.Operator(); op != operator.In && op != operator.Equals {
				continue
			}
			var lists [][]*role
			count := 0
			for value := range requirement.Values() {
				list := index[address{namespace, label{requirement.Key(), value, true}}]
				lists, count = append(lists, list), count+len(list)
			}
			if count < least {
				fewest, least = lists, count
			}
		}
		for _, r := range slices.Concat(fewest...) {
			if s.selector.Matches(labels.Set(r.kind.info.Pod.Labels)) {
				roles = append(roles, r)
			}
		}
	}
	return roles
}
