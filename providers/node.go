package providers

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Reported is what a Node said of its size. Its JSON form is a stored format.
type Reported struct {
	Node        string              `json:"node"`
	Capacity    corev1.ResourceList `json:"capacity"`
	Allocatable corev1.ResourceList `json:"allocatable"`
}

// ReportOf takes a Node's figures.
func ReportOf(node *corev1.Node) Reported {
	return Reported{Node: node.Name, Capacity: node.Status.Capacity, Allocatable: node.Status.Allocatable}
}

// Equal compares the figures, whichever Nodes they came from.
func (r Reported) Equal(other Reported) bool {
	return maps.EqualFunc(r.Capacity, other.Capacity, resource.Quantity.Equal) && maps.EqualFunc(r.Allocatable, other.Allocatable, resource.Quantity.Equal)
}

// Ready reports whether a Node's kubelet says that it is.
func Ready(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// MayAwaitDevices reports whether a Node is so new that a device which it lacks may only wait for its driver and plugin.
func MayAwaitDevices(node *corev1.Node) bool {
	return time.Since(node.CreationTimestamp.Time) < 15*time.Minute
}
