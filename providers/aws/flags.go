package aws

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// ParseNodes reads the stock autoscaler's --nodes=min:max:name.
func ParseNodes(text string) (GroupConfig, error) {
	parts := strings.SplitN(text, ":", 3)
	if len(parts) != 3 {
		return GroupConfig{}, errors.New("must be min:max:name, such as 0:10:workers")
	}
	var bounds [2]int
	for i, field := range []string{"min", "max"} {
		bound, err := strconv.ParseInt(strings.TrimSpace(parts[i]), 10, 32)
		if err != nil {
			return GroupConfig{}, fmt.Errorf("%s: %q is not a number of machines", field, parts[i])
		}
		bounds[i] = int(bound)
	}
	group := GroupConfig{Name: strings.TrimSpace(parts[2]), Min: &bounds[0], Max: &bounds[1]}
	return group, group.Validate()
}

// ParseDiscovery reads the stock autoscaler's --node-group-auto-discovery=asg:tag=key,key=value.
func ParseDiscovery(text string) (Selector, error) {
	kind, list, _ := strings.Cut(text, "=")
	if !strings.EqualFold(strings.TrimSpace(kind), "asg:tag") {
		return Selector{}, errors.New("must be asg:tag=key or asg:tag=key=value, with commas between tags")
	}
	selector := Selector{Tags: map[string]string{}}
	for tag := range strings.SplitSeq(list, ",") {
		key, value, _ := strings.Cut(tag, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		if earlier, repeated := selector.Tags[key]; repeated && earlier != value {
			return Selector{}, fmt.Errorf("no group can have two values for tag %q; repeat the flag for alternatives", key)
		}
		selector.Tags[key] = value
	}
	return selector, selector.Validate()
}
