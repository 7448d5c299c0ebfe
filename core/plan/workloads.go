package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
)

// maxReason keeps an event within what the API server takes.
const maxReason = 900

// workload is the pods of one likeness that have no place yet.
type workload struct {
	kind *fit.Kind
	pods []*fit.Pod
	// suits says, by group index, whose new Nodes could run them; choices counts those.
	suits   []bool
	choices int
	// bulk is the share that one pod takes of such a Node.
	bulk   float64
	cursor int
}

// workloads gathers like pods, in the order of packing: the important, then the choosy, then the large.
func (p *planner) workloads(pods []*fit.Pod) []*workload {
	slices.SortFunc(pods, func(a, b *fit.Pod) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Namespace, b.Namespace))
	})
	var all []*workload
	alike := map[fit.Likeness]*workload{}
	for _, pod := range pods {
		likeness := p.simulation.Likeness(pod)
		w := alike[likeness]
		if w == nil {
			w = p.newWorkload(pod)
			all, alike[likeness] = append(all, w), w
		}
		w.pods = append(w.pods, pod)
	}
	slices.SortStableFunc(all, func(a, b *workload) int {
		return cmp.Or(cmp.Compare(b.kind.Priority, a.kind.Priority), cmp.Compare(a.choices, b.choices), cmp.Compare(b.bulk, a.bulk))
	})
	return all
}

func (p *planner) newWorkload(pod *fit.Pod) *workload {
	w, probe := &workload{kind: pod.Kind, suits: make([]bool, len(p.groups))}, p.simulation.Probe(pod.Kind)
	for _, g := range p.groups {
		if g.template == nil || !probe.Suits(g.template) {
			continue
		}
		if w.suits[g.index], w.choices = true, w.choices+1; w.choices == 1 {
			room := g.predicted.Status.Allocatable
			w.bulk = float64(pod.Kind.MilliCPU)/float64(max(room.Cpu().MilliValue(), 1)) + float64(pod.Kind.Memory)/float64(max(room.Memory().Value(), 1))
		}
	}
	return w
}

// explain says for each group why it does not grow for the workload. Groups with one reason are named together.
func (p *planner) explain(w *workload, k *packing) Refusal {
	var reasons []string
	groups := map[string][]string{}
	probe := p.simulation.Probe(w.kind)
	for _, g := range p.groups {
		reason := ""
		if g.template != nil {
			reason = probe.Objection(g.template)
		}
		if reason != "" && len(g.unkept) > 0 {
			reason += fmt.Sprintf(" (its newest Node came without %.200s)", strings.Join(g.unkept, ", "))
		}
		if reason = cmp.Or(reason, p.unusable(g), p.noRoom(k, g), "it is being changed"); groups[reason] == nil {
			reasons = append(reasons, reason)
		}
		groups[reason] = append(groups[reason], p.plan.Names.Of(g.key))
	}
	// The rarest reasons are those of the groups that the pod was meant for.
	slices.SortStableFunc(reasons, func(a, b string) int { return len(groups[a]) - len(groups[b]) })
	var parts []string
	for _, provider := range p.Providers {
		if len(provider.Groups) == 0 && provider.Err != nil {
			parts = append(parts, fmt.Sprintf("%.200s", provider.Trouble()))
		}
	}
	for _, reason := range reasons {
		names := groups[reason]
		if more := len(names) - 5; more > 1 {
			names = append(names[:5], fmt.Sprintf("and %d more", more))
		}
		parts = append(parts, strings.Join(names, ", ")+": "+reason)
	}
	return Refusal{Pods: w.pods, Reason: fmt.Sprintf("%.*s", maxReason, cmp.Or(strings.Join(parts, "; "), "there are no node groups"))}
}
