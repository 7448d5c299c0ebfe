// Package template predicts the Node that a group's next machine will register.
package template

import (
	"fmt"
	"hash/fnv"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	pb "github.com/outrigger-autoscaler/outrigger/proto/outrigger/v1"
	"github.com/outrigger-autoscaler/outrigger/providers"
)

// GroupAnnotation names a template's group, so that the template can be priced when it is sent back.
const GroupAnnotation = "outrigger/group"

// Figure is one resource of a template, and where it came from.
type Figure struct {
	Capacity, Allocatable resource.Quantity
	Source                pb.Source
	// Origin is the shape that it was computed for, or the Node that it was learned from.
	Origin string
}

// Figures are a template's resources.
type Figures map[corev1.ResourceName]Figure

// Template is a predicted Node.
type Template struct {
	Node    *corev1.Node
	Figures Figures
}

// Sized reports whether anything gave the template's CPU and memory.
func (t Template) Sized() bool { return providers.Sized(t.Node.Status.Capacity) }

// Build makes the group's template. What was declared beats what was learned,
// which beats what is computed. Of several shapes it promises only what all have.
func Build(id string, group *providers.Group, learned *Learned) Template {
	hash := fnv.New64a()
	hash.Write([]byte(id))
	node := &corev1.Node{}
	node.Name = fmt.Sprintf("template-%016x", hash.Sum64())
	node.Annotations = map[string]string{GroupAnnotation: id}
	node.Labels = map[string]string{corev1.LabelHostname: node.Name}
	maps.Copy(node.Labels, group.Labels)
	maps.Copy(node.Labels, group.Declared.Labels)
	for _, taint := range group.Declared.Taints {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint(taint))
	}

	shapes := group.Shapes
	if len(shapes) == 0 {
		shapes = []providers.Shape{{}} // still learns from the group's own Nodes
	}
	var figures Figures
	for _, shape := range shapes {
		ofShape := compute(shape, group.Declared, node.Labels[corev1.LabelArchStable])
		learned.overlay(ofShape, id, shape.Key)
		figures = common(figures, ofShape)
	}
	for name, amount := range group.Declared.Resources {
		figures[name] = Figure{Capacity: amount.Quantity, Allocatable: amount.Quantity, Source: pb.Source_SOURCE_DECLARED}
	}

	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	node.Status.Capacity, node.Status.Allocatable = corev1.ResourceList{}, corev1.ResourceList{}
	for name, figure := range figures {
		node.Status.Capacity[name], node.Status.Allocatable[name] = figure.Capacity, figure.Allocatable
	}
	return Template{Node: node, Figures: figures}
}

// common narrows sofar to what next has too.
func common(sofar, next Figures) Figures {
	if sofar == nil {
		return next
	}
	for name, figure := range sofar {
		if other, has := next[name]; has {
			sofar[name] = lesser(figure, other)
		} else {
			delete(sofar, name)
		}
	}
	return sofar
}

// lesser takes the lower of each amount. Its result does not depend on the order of a and b.
func lesser(a, b Figure) Figure {
	if order := b.Allocatable.Cmp(a.Allocatable); order < 0 || order == 0 && b.Origin < a.Origin {
		a, b = b, a
	}
	if b.Capacity.Cmp(a.Capacity) < 0 {
		a.Capacity = b.Capacity
	}
	return a
}
