package plan

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/outrigger-autoscaler/outrigger/core/observe"
	"github.com/outrigger-autoscaler/outrigger/core/settings"
)

// priorities ranks each group by the priority expander's ConfigMap. One that it does not name comes last.
func (p *planner) priorities() map[*group]int {
	if !slices.Contains(p.Settings.ScaleUp.Expanders, settings.Priority) {
		return nil
	}
	if rules, err := parsePriorities(p.Cluster.Priorities); err == nil {
		p.memory.priorities = rules
	} else {
		p.plan.Problems = append(p.plan.Problems, fmt.Sprintf("ConfigMap %s: priorities: %v; the last good ones, if any, are kept", observe.PriorityConfigMap, err))
	}
	ranks := map[*group]int{}
	for _, g := range p.groups {
		ranks[g] = math.MinInt32
		for pattern, priority := range p.memory.priorities {
			if pattern.MatchString(g.ID) {
				ranks[g] = max(ranks[g], priority)
			}
		}
	}
	return ranks
}

func parsePriorities(text string) (map[*regexp.Regexp]int, error) {
	var written map[string][]string
	if err := yaml.Unmarshal([]byte(text), &written); err != nil {
		return nil, err
	}
	if len(written) == 0 {
		return nil, errors.New("there are none")
	}
	rules := map[*regexp.Regexp]int{}
	for number, patterns := range written {
		priority, err := strconv.Atoi(strings.TrimSpace(number))
		if err != nil {
			return nil, fmt.Errorf("%.40q is not a whole number", number)
		}
		for _, source := range patterns {
			pattern, err := regexp.Compile(source)
			if err != nil {
				return nil, err
			}
			rules[pattern] = priority
		}
	}
	return rules, nil
}
