package fit

import (
	"cmp"
	"fmt"
	"slices"
)

// role is the pods that ask the same of Nodes and of other pods, and that no selector
// in the simulation tells apart. The pods of a StatefulSet are many kinds but one role.
type role struct {
	// kind stands for all of them.
	kind *Kind
	// places are where its pods are, on Nodes that are removed too, oldest first.
	places []place
	// related are the roles that the affinity plugin may count for this one.
	related map[*role]bool

	// These are made when one of its pods is first to be placed.
	static     *gate
	spreads    []*spread
	neighbours *neighbours
	// These count its pods, for itself or other roles.
	counters []*spread
	watchers []*neighbours
	// inClass is kept for the watchers.
	inClass map[int]int
}

// Likeness is equal for pods that fit the same Nodes throughout a simulation.
type Likeness struct {
	role  *role
	shape digest
}

// Likeness tells which pods one Probe may place.
func (s *Simulation) Likeness(pod *Pod) Likeness { return Likeness{s.roles[pod.Kind], pod.Kind.shape} }

// cast gives each kind its role, and relates the roles.
func (s *Simulation) cast(present []*Kind) {
	mentioned := map[label]bool{}
	for _, kind := range present {
		for _, selection := range slices.Concat(kind.sought, kind.repelled, kind.counted) {
			for _, l := range selection.mentions() {
				mentioned[l] = true
			}
		}
	}
	type identity struct {
		manner digest
		labels string
	}
	known := map[identity]*role{}
	for _, kind := range present {
		own := visibleLabels(kind.info.Pod.Labels, mentioned)
		id := identity{kind.manner, fmt.Sprintf("%#v", own)}
		if known[id] == nil {
			known[id] = &role{kind: kind, related: map[*role]bool{}}
			s.index.add(known[id], own)
		}
		s.roles[kind] = known[id]
	}
	for _, r := range known {
		for i, selection := range slices.Concat(r.kind.repelled, r.kind.sought) {
			for _, other := range s.index.selected(selection) {
				if r.related[other] = true; i < len(r.kind.repelled) {
					other.related[r] = true
				}
			}
		}
	}
}

func visibleLabels(all map[string]string, mentioned map[label]bool) (visible []label) {
	for key, value := range all {
		if whole := (label{key, value, true}); mentioned[whole] {
			visible = append(visible, whole)
		} else if mentioned[label{key: key}] {
			visible = append(visible, label{key: key})
		}
	}
	slices.SortFunc(visible, func(a, b label) int { return cmp.Compare(a.key, b.key) })
	return visible
}

// count tells those who count the role's pods that one has come or gone.
func (r *role) count(at place, delta int) {
	for _, spread := range r.counters {
		spread.count(at, delta)
	}
	if r.inClass == nil {
		return
	}
	class := at.node.class
	before := r.inClass[class]
	if r.inClass[class] += delta; before+delta == 0 {
		delete(r.inClass, class)
	} else if before > 0 {
		return
	}
	for _, watcher := range r.watchers {
		watcher.count(r, class, delta)
	}
}

func (r *role) watch(watcher *neighbours) {
	if r.watchers = append(r.watchers, watcher); r.inClass != nil {
		return
	}
	r.inClass = map[int]int{}
	for _, at := range r.places {
		if !at.node.removed {
			r.inClass[at.node.class]++
		}
	}
}

// minds reports whether the other role's pods may bear on where this one's fit.
func (r *role) minds(other *role) bool {
	return r.related[other] || slices.ContainsFunc(r.spreads, func(s *spread) bool { return slices.Contains(other.counters, s) })
}
