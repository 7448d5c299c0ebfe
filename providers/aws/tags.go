package aws

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

const templatePrefix = "k8s.io/cluster-autoscaler/node-template/"

// declareFromTags lays the tags over what the group has declared so far. A bad
// taint freezes the group: without it, nodes are bought for pods that cannot run on them.
func declareFromTags(group *providers.Group, tags map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		rest, isTemplate := strings.CutPrefix(key, templatePrefix)
		if !isTemplate && key != providers.PriceKey {
			continue
		}
		kind, name, _ := strings.Cut(rest, "/")
		kind = strings.ToLower(kind)
		switch declared, err := parseTag(kind, strings.TrimSpace(name), strings.TrimSpace(tags[key])); {
		case err == nil:
			group.Declared = group.Declared.With(declared)
		case strings.HasPrefix(kind, "taint"):
			group.Err = cmp.Or(group.Err, fmt.Errorf("tag %s: %w", key, err))
		default:
			group.Warnings = append(group.Warnings, fmt.Sprintf("tag %s is ignored: %v", key, err))
		}
	}
}

func parseTag(kind, name, value string) (declared providers.Declared, err error) {
	switch kind {
	case "label":
		declared.Labels = map[string]string{name: value}
	case "taint":
		cut := strings.LastIndexByte(value, ':')
		declared.Taints = make([]providers.Taint, 1)
		declared.Taints[0], err = providers.NewTaint(name, value[:max(cut, 0)], value[cut+1:])
	case "resources":
		var amount providers.Quantity
		err = amount.UnmarshalText([]byte(value))
		declared.Resources = map[corev1.ResourceName]providers.Quantity{corev1.ResourceName(name): amount}
	case "autoscaling-options":
		err = declared.Options.Set(name, value)
	default:
		if kind+"/"+name != providers.PriceKey {
			return declared, errors.New("node-template/ must be followed by label/, taint/, resources/ or autoscaling-options/")
		}
		err = providers.Parse(&declared.PricePerHour, value)
	}
	return declared, cmp.Or(err, declared.Validate())
}
