package template

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"

	pb "github.com/outrigger-autoscaler/outrigger/proto/outrigger/v1"
	"github.com/outrigger-autoscaler/outrigger/providers"
)

// Sample is a live Node, with its group and its machine's shape.
type Sample struct {
	Group, Shape string
	Node         *corev1.Node
}

// Learned holds the figures of live Nodes, and keeps them when the last Node
// of a shape is gone. Labels and taints are never learned: a Node does not
// say which of them are passing. The zero value is ready to use.
type Learned struct {
	figures map[scope]Figures
}

// scope is whom a figure holds for. With no group, it is every group of that shape.
type scope struct{ group, shape string }

// Observe learns the least that the Ready Nodes of each shape report, and says whether that is news.
func (l *Learned) Observe(samples []Sample) (changed bool) {
	// settled has the groups with a Node that is old enough to have all its devices.
	seen, settled := map[scope]Figures{}, map[scope]bool{}
	for _, sample := range samples {
		if !providers.Ready(sample.Node) {
			continue
		}
		for name, capacity := range sample.Node.Status.Capacity {
			figure := Figure{Capacity: capacity, Allocatable: sample.Node.Status.Allocatable[name], Source: pb.Source_SOURCE_LEARNED, Origin: sample.Node.Name}
			hugePages := strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
			if figure.Allocatable.IsZero() && !hugePages {
				continue // a device plugin that has not started yet
			}
			// Devices and huge pages come from how a group's Nodes are set up, not from their shape.
			where := scope{shape: sample.Shape}
			if sample.Shape == "" || strings.Contains(string(name), "/") || hugePages && !capacity.IsZero() {
				where.group = sample.Group
			}
			if seen[where] == nil {
				seen[where] = Figures{}
			}
			if other, has := seen[where][name]; has {
				figure = lesser(figure, other)
			}
			seen[where][name] = figure
		}
		own := scope{sample.Group, sample.Shape}
		if settled[own] = settled[own] || !providers.MayAwaitDevices(sample.Node); seen[own] == nil {
			seen[own] = Figures{} // forgets a device that the group's Nodes no longer have
		}
	}
	if l.figures == nil {
		l.figures = map[scope]Figures{}
	}
	for where, figures := range seen {
		for name, before := range l.figures[where] {
			if _, has := figures[name]; !has && where.group != "" && !settled[where] {
				figures[name] = before
			}
		}
		changed = changed || !maps.EqualFunc(l.figures[where], figures, func(a, b Figure) bool {
			return a.Origin == b.Origin && a.Capacity.Equal(b.Capacity) && a.Allocatable.Equal(b.Allocatable)
		})
		l.figures[where] = figures
	}
	return changed
}

func (l *Learned) overlay(figures Figures, group, shape string) {
	maps.Copy(figures, l.figures[scope{shape: shape}])
	maps.Copy(figures, l.figures[scope{group, shape}])
}
