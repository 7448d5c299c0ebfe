package machineset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

const (
	capacityPrefix = "capacity.cluster-autoscaler.kubernetes.io/"
	olderPrefix    = "machine.openshift.io/"
	optionInfix    = "/autoscaling-options-"
)

// gpu stands for the resource that the gpu-type annotation names.
const gpu = "nvidia.com/gpu"

// capacityKeys has the older spellings first, so that the newer ones win. A bare number counts in unit.
var capacityKeys = []struct {
	key      string
	resource corev1.ResourceName
	unit     string
}{
	{olderPrefix + "vCPU", corev1.ResourceCPU, ""},
	{olderPrefix + "memoryMb", corev1.ResourceMemory, "Mi"},
	{olderPrefix + "GPU", gpu, ""},
	{olderPrefix + "maxPods", corev1.ResourcePods, ""},
	{capacityPrefix + "cpu", corev1.ResourceCPU, ""},
	{capacityPrefix + "memory", corev1.ResourceMemory, ""},
	{capacityPrefix + "gpu-count", gpu, ""},
	{capacityPrefix + "maxPods", corev1.ResourcePods, ""},
	{capacityPrefix + "ephemeral-disk", corev1.ResourceEphemeralStorage, ""},
}

// annotations are a set's, with keys in lower case and values trimmed.
type annotations map[string]string

func annotationsOf(s *set) annotations {
	folded := annotations{}
	for _, key := range slices.Sorted(maps.Keys(s.Annotations)) {
		folded[strings.ToLower(key)] = strings.TrimSpace(s.Annotations[key])
	}
	return folded
}

func ignore(group *providers.Group, key string, err error) {
	if err != nil {
		group.Warnings = append(group.Warnings, fmt.Sprintf("annotation %s is ignored: %v", key, err))
	}
}

// capacity is a nominal size. Controllers write these annotations from instance types, so a live Node knows better.
func (a annotations) capacity(group *providers.Group) corev1.ResourceList {
	capacity := corev1.ResourceList{}
	for _, known := range capacityKeys {
		text, name := a[strings.ToLower(known.key)], known.resource
		if text == "" {
			continue
		}
		if strings.Trim(text, "0123456789.") == "" {
			text += known.unit
		}
		if name == gpu {
			name = corev1.ResourceName(cmp.Or(a[capacityPrefix+"gpu-type"], gpu))
		}
		ignore(group, known.key, addAmount(capacity, name, text))
	}
	return capacity
}

// addAmount leaves out a zero, which is how controllers say that there is no GPU.
func addAmount(capacity corev1.ResourceList, name corev1.ResourceName, text string) error {
	var amount providers.Quantity
	if err := amount.UnmarshalText([]byte(text)); err != nil {
		return err
	}
	plausible := providers.Declared{Resources: map[corev1.ResourceName]providers.Quantity{name: amount}}
	if err := plausible.Validate(); err != nil || amount.IsZero() {
		return err
	}
	capacity[name] = amount.Quantity
	return nil
}

// declare lays the annotations over what the group has declared so far. A bad
// taint freezes the group: without it, nodes are bought for pods that cannot run on them.
func (a annotations) declare(group *providers.Group, api *machineAPI) {
	declared := providers.Declared{Labels: map[string]string{}}
	for _, pair := range items(a[capacityPrefix+"labels"]) {
		key, value, _ := strings.Cut(pair, "=")
		label := providers.Declared{Labels: map[string]string{strings.TrimSpace(key): strings.TrimSpace(value)}}
		if err := label.Validate(); err != nil {
			ignore(group, capacityPrefix+"labels, in part,", err)
		} else {
			maps.Copy(declared.Labels, label.Labels)
		}
	}
	for _, text := range items(a[capacityPrefix+"taints"]) {
		var taint providers.Taint
		if err := taint.UnmarshalText([]byte(text)); err != nil {
			group.Err = cmp.Or(group.Err, fmt.Errorf("annotation %staints: %w", capacityPrefix, err))
		} else {
			declared.Taints = append(declared.Taints, taint)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(a)) {
		if option, isOption := strings.CutPrefix(key, api.group+optionInfix); isOption {
			ignore(group, key, declared.Options.Set(option, a[key]))
		}
	}
	if price, has := a[providers.PriceKey]; has {
		ignore(group, providers.PriceKey, providers.Parse(&declared.PricePerHour, price))
	}
	group.Declared = group.Declared.With(declared)
}

// items splits a list at commas and line ends.
func items(text string) []string {
	parts := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == '\n' })
	return slices.DeleteFunc(parts, func(part string) bool { return strings.TrimSpace(part) == "" })
}
