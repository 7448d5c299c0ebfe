package plan

import (
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// labelTime is the longest that controllers get to give a new Node the labels of its template.
const labelTime = 5 * time.Minute

// promise follows whether a group's Nodes come with the labels and devices of its template.
// Unchecked, a pod that needs one which never comes would grow the group to its maximum.
type promise struct {
	template *corev1.Node
	// witness is the newest Node that has had its time. One created before after says nothing of this template.
	witness *corev1.Node
	after   time.Time
	// What the witness lacks is not believed until the rest is over, since the cause may be mended unseen.
	rest rest
}

// checkPromise takes from the group's next Node what its newest has come without.
func (p *planner) checkPromise(g *group, live []*node) {
	if g.Template == nil {
		return
	}
	m := &g.memory.promise
	if m.template == nil || !maps.Equal(m.template.Labels, g.Template.Labels) || len(missingDevices(m.template, g.Template)) > 0 {
		*m = promise{after: p.Now}
	}
	m.template = g.Template
	fresh := false
	for _, n := range live {
		switch created := n.CreationTimestamp.Time; {
		case created.After(m.after) && p.settled(n):
			m.witness, m.after, fresh = n.Node, created, true
		case m.witness != nil && n.UID == m.witness.UID:
			m.witness = n.Node
		}
	}
	if m.witness == nil {
		return
	}
	labels, devices := missingLabels(m.witness, g.Template), missingDevices(m.witness, g.Template)
	if rules := p.Settings.ScaleUp; fresh && len(labels)+len(devices) > 0 {
		m.rest = m.rest.next(rules.InitialBackoff, rules.MaxBackoff, rules.BackoffReset, p.Now)
	}
	if p.rested(m.rest) {
		return
	}
	for key, value := range labels {
		delete(g.predicted.Labels, key)
		if actual, has := m.witness.Labels[key]; has {
			g.predicted.Labels[key] = actual
		}
		g.unkept = append(g.unkept, key+"="+value)
	}
	for _, name := range devices {
		delete(g.predicted.Status.Allocatable, name)
		g.unkept = append(g.unkept, string(name))
	}
	slices.Sort(g.unkept)
}

func (p *planner) settled(n *node) bool {
	return p.elapsed(n.CreationTimestamp.Time, min(labelTime, p.Settings.MaxNodeStartupTime))
}

// awaitedLabels are those that a young Node may yet be given.
func (p *planner) awaitedLabels(n *node) map[string]string {
	if n.state != ready || n.group == nil || n.group.Template == nil || p.settled(n) {
		return nil
	}
	labels := missingLabels(n.Node, n.group.Template)
	maps.DeleteFunc(labels, func(key, value string) bool { return n.group.predicted.Labels[key] != value })
	return labels
}

// missingLabels passes over another zone, since a group may span several.
func missingLabels(n, template *corev1.Node) map[string]string {
	missing := map[string]string{}
	for key, promised := range template.Labels {
		if value, has := n.Labels[key]; key != corev1.LabelHostname && (!has || value != promised && !namesPlace(key)) {
			missing[key] = promised
		}
	}
	return missing
}

func missingDevices(n, template *corev1.Node) (missing []corev1.ResourceName) {
	for name, promised := range template.Status.Allocatable {
		if has := n.Status.Allocatable[name]; strings.Contains(string(name), "/") && has.IsZero() && !promised.IsZero() {
			missing = append(missing, name)
		}
	}
	return missing
}

// lacksDevice reports whether a device plugin is yet to announce what the group's template promises.
func lacksDevice(n *node) bool {
	return n.group != nil && n.group.Template != nil && len(missingDevices(n.Node, n.group.Template)) > 0
}
