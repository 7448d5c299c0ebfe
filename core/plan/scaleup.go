package plan

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
)

// scaleUp gives every unschedulable pod a place: on a Node that exists or is
// on its way if possible, otherwise in the groups that the expanders choose.
func (p *planner) scaleUp() {
	k := &packing{added: map[*group]int{}, bought: map[*fit.Node]*group{}, size: p.plan.Size}
	for _, n := range p.open {
		k.row.Append(n)
	}
	p.enforceMinimums(k)
	wanting, others := p.sortUnbound()
	hints := map[types.UID]hint{}
	placed := func(pod *fit.Pod, n *fit.Node) {
		p.promised[n], p.plan.Placements = true, append(p.plan.Placements, Placement{pod, n})
		key := p.owners[n]
		if g := k.bought[n]; g != nil {
			key, g.pods = g.key, append(g.pods, pod)
		}
		hints[pod.UID] = hint{key, len(hints) + 1}
	}
	pending := p.fill(k, p.workloads(p.followHints(wanting, placed)), placed)
	// Priorities are read even with nothing to choose, so that the last good ones are known when an edit is bad.
	if ranks := p.priorities(); len(pending) > 0 {
		for choice := p.newChoice(ranks); len(pending) > 0; {
			chosen := choice.next(k, pending)
			if chosen == nil {
				break
			}
			k.families = append(k.families, chosen)
			pending = p.fill(k, pending, placed)
		}
	}
	p.memory.hints, p.plan.Size = hints, k.size
	for _, w := range pending {
		p.plan.Refusals = append(p.plan.Refusals, p.explain(w, k))
	}
	for _, g := range p.groups {
		// A group with a write under way keeps its pods, and is ordered from in the next plan.
		if g.ordered = k.added[g]; g.ordered > 0 && !g.writing {
			p.plan.Orders = append(p.plan.Orders, Order{Group: g.key, From: g.target, To: g.target + g.ordered, Max: g.max, Pods: g.pods})
			// A group takes one write at a time.
			p.plan.Cleanups = slices.DeleteFunc(p.plan.Cleanups, func(c Cleanup) bool { return c.Group == g.key })
		}
	}

	// The scheduler has yet to see the others. They buy nothing, but the room they will take is not given up.
	k.families = nil
	p.fill(k, p.workloads(others), func(_ *fit.Pod, n *fit.Node) { p.promised[n] = true })
}

func (p *planner) sortUnbound() (wanting, others []*fit.Pod) {
	unsimulated := map[string][]*fit.Pod{}
	for _, pod := range p.unbound {
		if pod.Unschedulable {
			p.plan.Pending++
		}
		switch need := pod.Kind.Unsimulated; {
		case pod.Unschedulable && need != "":
			unsimulated[need] = append(unsimulated[need], pod)
		case pod.Unschedulable && p.oldEnough(pod):
			wanting = append(wanting, pod)
		default:
			others = append(others, pod)
		}
	}
	for need, pods := range unsimulated {
		p.plan.Refusals = append(p.plan.Refusals, Refusal{Pods: pods, Reason: "it has " + need + ", which is not simulated"})
	}
	return wanting, others
}

func (p *planner) oldEnough(pod *fit.Pod) bool {
	delay := p.Settings.ScaleUp.NewPodDelay
	if own, err := time.ParseDuration(pod.Annotations["cluster-autoscaler.kubernetes.io/pod-scale-up-delay"]); err == nil {
		delay = max(delay, own)
	}
	return delay == 0 || p.elapsed(pod.CreationTimestamp.Time, delay)
}

func (p *planner) enforceMinimums(k *packing) {
	for _, g := range p.groups {
		for (p.Settings.ScaleUp.EnforceMinSize || g.EnforceMin) && g.target+k.added[g] < g.min && p.unusable(g) == "" && p.noRoom(k, g) == "" {
			for range k.step(g) {
				k.buy(g, p.simulation.Grow(g.template))
			}
		}
	}
}

// followHints places pods in the groups and the order of the last plan, and returns the others.
func (p *planner) followHints(pods []*fit.Pod, placed func(*fit.Pod, *fit.Node)) (rest []*fit.Pod) {
	hints, rows := p.memory.hints, map[GroupKey]*fit.Row{}
	for _, n := range p.open {
		if rows[p.owners[n]] == nil {
			rows[p.owners[n]] = &fit.Row{}
		}
		rows[p.owners[n]].Append(n)
	}
	slices.SortFunc(pods, func(a, b *fit.Pod) int { return hints[a.UID].turn - hints[b.UID].turn })
	var probe *fit.Probe
	var cursors map[GroupKey]int
	var probed fit.Likeness
	for _, pod := range pods {
		var n *fit.Node
		if last, hinted := hints[pod.UID]; hinted && rows[last.group] != nil {
			if likeness := p.simulation.Likeness(pod); likeness != probed {
				probe, cursors, probed = p.simulation.Probe(pod.Kind), map[GroupKey]int{}, likeness
			}
			cursor := cursors[last.group]
			n = probe.First(rows[last.group], &cursor)
			cursors[last.group] = cursor
		}
		if n == nil {
			rest = append(rest, pod)
			continue
		}
		probe.Place(pod, n)
		placed(pod, n)
	}
	return rest
}

// fill packs the workloads, and returns what is left of them.
func (p *planner) fill(k *packing, workloads []*workload, placed func(*fit.Pod, *fit.Node)) []*workload {
	for first, progress := true, true; progress; first = false {
		progress = false
		workloads = slices.DeleteFunc(workloads, func(w *workload) bool {
			if !first && !w.kind.Sociable() {
				return false
			}
			places := p.pack(k, w.pods, w.suits, &w.cursor)
			for i, n := range places {
				placed(w.pods[i], n)
			}
			w.pods, progress = w.pods[len(places):], progress || len(places) > 0
			return len(w.pods) == 0
		})
	}
	return workloads
}
