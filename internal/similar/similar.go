// Package similar decides which groups are alike enough to be kept at equal sizes.
package similar

import (
	"fmt"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Group is a group's id and its template.
type Group struct {
	ID   string
	Node *corev1.Node
}

// Rules say how much groups may differ.
type Rules struct {
	MemoryRatio, AllocatableRatio float64
	IgnoredLabels                 []string
	// OnlyLabels, if any, are all that is compared.
	OnlyLabels []string
}

// Default is what the stock autoscaler allows.
var Default = Rules{MemoryRatio: 0.015, AllocatableRatio: 0.05}

// perGroup are labels that tools set differently for each group or machine.
var perGroup = []string{
	corev1.LabelHostname, "kops.k8s.io/instancegroup", "k8s.amazonaws.com/eniConfig", "lifecycle",
	"eks.amazonaws.com/nodegroup", "eks.amazonaws.com/nodegroup-image", "eks.amazonaws.com/sourceLaunchTemplateId", "eks.amazonaws.com/sourceLaunchTemplateVersion",
	"alpha.eksctl.io/nodegroup-name", "alpha.eksctl.io/instance-id",
}

// Difference says what keeps two groups from being balanced. It is empty if nothing does.
func (r Rules) Difference(a, b Group) string {
	for _, key := range r.OnlyLabels {
		if value, has := a.Node.Labels[key]; !has || value != b.Node.Labels[key] {
			return "label " + key + " differs"
		}
	}
	if len(r.OnlyLabels) > 0 {
		return ""
	}
	for _, name := range keys(a.Node.Status.Capacity, b.Node.Status.Capacity) {
		ratio := 0.0
		if name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage {
			ratio = r.MemoryRatio
		}
		if apart(name, a.Node.Status.Capacity, b.Node.Status.Capacity, ratio) || apart(name, a.Node.Status.Allocatable, b.Node.Status.Allocatable, r.AllocatableRatio) {
			return fmt.Sprintf("resource %s differs", name)
		}
	}
	for _, key := range keys(a.Node.Labels, b.Node.Labels) {
		if !r.ignores(key) && a.label(key) != b.label(key) && a.Node.Labels[key] != b.Node.Labels[key] {
			return fmt.Sprintf("label %s differs (%q and %q)", key, a.Node.Labels[key], b.Node.Labels[key])
		}
	}
	return ""
}

func keys[M ~map[K]V, K ~string, V any](a, b M) []K {
	return sets.List(sets.KeySet(a).Union(sets.KeySet(b)))
}

// apart passes over a disk that only one template tells of.
func apart(name corev1.ResourceName, a, b corev1.ResourceList, ratio float64) bool {
	first, second := a[name], b[name]
	x, y := first.AsApproximateFloat64(), second.AsApproximateFloat64()
	if name == corev1.ResourceEphemeralStorage && (x == 0 || y == 0) {
		return false
	}
	return math.Abs(x-y) > ratio*max(x, y)
}

func (r Rules) ignores(key string) bool {
	_, name, _ := strings.Cut(key, "/")
	return slices.Contains([]string{"zone", "zone-id", "region"}, name) || slices.Contains(perGroup, key) || slices.Contains(r.IgnoredLabels, key)
}

// label gives one value for a label that only repeats the group's name or zone.
func (g Group) label(key string) string {
	value := g.Node.Labels[key]
	if value != "" && (value == g.ID[strings.LastIndexByte(g.ID, '/')+1:] || value == g.Node.Labels[corev1.LabelTopologyZone]) {
		return "/own" // no label's value has a slash
	}
	return value
}
