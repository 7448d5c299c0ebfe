package plan

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/core/remote"
	"github.com/outrigger-autoscaler/outrigger/internal/providerid"
)

// TimeoutCode is that of a back-off for a machine that did not join, or start, in time.
const TimeoutCode = "Timeout"

// cleanUp finds what earlier orders and removals have left behind.
func (p *planner) cleanUp() {
	strays := slices.DeleteFunc(slices.Clone(p.nodes), func(n *node) bool { return n.group != nil })
	for _, g := range p.groups {
		p.giveUp(g, strays)
		p.plan.Counts.Unregistered += g.counts.Unregistered
		p.plan.Counts.LongUnregistered += g.counts.LongUnregistered
	}
	p.restore()
}

// giveUp backs a group off for machines that will not join, and removes them.
func (p *planner) giveUp(g *group, strays []*node) {
	memory, failed := g.memory, map[string]bool{}
	timeout := remote.Failure{Code: TimeoutCode, Message: fmt.Sprintf("no Node joined within %s", g.options.ProvisionTime)}
	var victims []remote.Victim
	var fresh *remote.Failure
	for _, machine := range g.nodeless {
		failure, reason := machine.Failure, remote.CreateError
		if failure == nil && p.elapsed(memory.waiting[machine.ProviderID], g.options.ProvisionTime) {
			failure, reason = &timeout, remote.Unregistered
		}
		if failure == nil {
			g.counts.Unregistered++
			continue
		}
		g.counts.LongUnregistered++
		g.hopeless++
		if failed[machine.ProviderID] = true; !memory.failed[machine.ProviderID] {
			fresh = failure
		}
		// At the minimum it cannot be given up until the group has grown.
		if machine.Failure != nil && g.Target > g.Min {
			g.failure = failure
		}
		if i := slices.IndexFunc(strays, func(n *node) bool { return mayBe(n, g, machine) }); i >= 0 {
			p.plan.Problems = append(p.plan.Problems, fmt.Sprintf("%s seems not to have joined, and is kept because it may be Node %s; set that Node's providerID", machine.ProviderID, strays[i].Name))
		} else if machine.Failure != nil || p.plan.Healthy {
			victims = append(victims, remote.Victim{ProviderID: machine.ProviderID, Reason: reason})
		}
	}

	for _, n := range g.nodes {
		if id := n.machine.ProviderID; n.state == unready && !memory.waiting[id].IsZero() {
			if failed[id] = true; !memory.failed[id] {
				fresh = &remote.Failure{Code: TimeoutCode, Message: fmt.Sprintf("Node %s did not start within %s", n.Name, p.Settings.MaxNodeStartupTime)}
			}
		}
	}

	unfilled := g.Target
	for i := range g.Machines {
		if !g.Machines[i].Deleting {
			unfilled--
		}
	}
	if unfilled > memory.unfilled {
		memory.unfilledSince = p.Now
	}
	const slots = "" // no machine has this providerID
	if memory.unfilled = max(unfilled, 0); unfilled > 0 && p.elapsed(memory.unfilledSince, g.options.ProvisionTime) {
		g.hopeless += unfilled
		if failed[slots] = true; !memory.failed[slots] {
			fresh = &timeout
		}
	}
	if memory.failed = failed; fresh != nil {
		p.plan.Backoffs = append(p.plan.Backoffs, p.memory.BackOff(g.key, *fresh, p.Settings.ScaleUp, p.Now))
	}

	spare := g.Target - g.Min
	if len(failed) == 0 || spare <= 0 || g.Frozen != "" || g.writing || !p.elapsed(memory.cleanupRefusedAt, cleanupRetry) {
		return
	}
	if victims = victims[:min(len(victims), spare)]; len(victims) > 0 {
		p.plan.Cleanups = append(p.plan.Cleanups, Cleanup{Group: g.key, From: g.Target, To: g.Target - len(victims), Victims: victims})
	} else if failed[slots] {
		p.plan.Cleanups = append(p.plan.Cleanups, Cleanup{Group: g.key, From: g.Target, To: g.Target - min(unfilled, spare)})
	}
}

// mayBe reports whether a Node that matches no machine could be this one, under a spelling that we cannot read.
func mayBe(n *node, g *group, machine *remote.Machine) bool {
	if machine.Placeholder {
		return false
	}
	name := providerid.Parse(machine.ProviderID).Name
	if providerid.Host(n.Name) == name || providerid.Parse(n.Spec.ProviderID).Name == name {
		return true
	}
	_, controlPlane := n.Labels["node-role.kubernetes.io/control-plane"]
	_, master := n.Labels["node-role.kubernetes.io/master"]
	// k3s and RKE2 make up a providerID from the Node's name. Ours looks alike, and its Node outlasts a host that is off.
	id := n.Spec.ProviderID
	anonymous := id == "" || strings.HasSuffix(id, "://"+n.Name) && !strings.HasPrefix(id, providerid.BareMetal)
	return anonymous && machine.Failure == nil && !controlPlane && !master && (g.Template == nil || resembles(n.Node, g.Template))
}

// resembles allows for a group of mixed types, whose template is the smallest. Well-known labels may come from a cloud controller.
func resembles(n, template *corev1.Node) bool {
	larger := n.Status.Capacity.Cpu().Cmp(*template.Status.Capacity.Cpu())
	for key := range missingLabels(n, template) {
		if !strings.Contains(key, "kubernetes.io/") && !strings.Contains(key, "k8s.") && !namesPlace(key) {
			return larger == 0
		}
	}
	return larger >= 0
}
