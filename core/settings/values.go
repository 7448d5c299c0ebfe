package settings

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
)

const gibibyte = 1 << 30

var (
	allExpanders = []Expander{LeastWaste, Priority, Price, MostPods, LeastNodes, Random}

	namespaceName, objectName = validation.IsDNS1123Label, validation.IsDNS1123Subdomain

	positiveFlags = []string{"scan-interval", "max-node-provision-time", "max-scale-down-parallelism", "max-drain-parallelism"}
	flagMaximums  = map[string]float64{
		"scale-down-utilization-threshold": 1, "scale-down-gpu-utilization-threshold": 1,
		"memory-difference-ratio": 1, "max-allocatable-difference-ratio": 1, "max-total-unready-percentage": 100,
	}
)

// checkNumbers covers every numeric flag of the set. Only a priority may be negative.
func (f *Flags) checkNumbers() (problems []error) {
	f.set.Visit(func(flag *pflag.Flag) {
		var number float64
		switch text := flag.Value.String(); flag.Value.Type() {
		case "duration":
			duration, _ := time.ParseDuration(text)
			number = duration.Seconds()
		case "int", "int32", "float32", "float64":
			number, _ = strconv.ParseFloat(text, 64)
		default:
			return
		}
		switch most, bounded := flagMaximums[flag.Name]; {
		case bounded && !(number >= 0 && number <= most):
			problems = append(problems, fmt.Errorf("--%s: must be from 0 to %v, not %s", flag.Name, most, flag.Value))
		case number <= 0 && slices.Contains(positiveFlags, flag.Name):
			problems = append(problems, fmt.Errorf("--%s: must be above 0, not %s", flag.Name, flag.Value))
		case number < 0 && flag.Name != "expendable-pods-priority-cutoff":
			problems = append(problems, fmt.Errorf("--%s: must not be negative, but is %s", flag.Name, flag.Value))
		}
	})
	return problems
}

// parseRange reads min:max, counted in unit.
func parseRange(text string, unit int64) (Range, error) {
	low, high, _ := strings.Cut(text, ":")
	least, leastErr := strconv.ParseInt(strings.TrimSpace(low), 10, 64)
	most, mostErr := strconv.ParseInt(strings.TrimSpace(high), 10, 64)
	if leastErr != nil || mostErr != nil {
		return Range{}, fmt.Errorf("%.40q is not min:max, two whole numbers with no unit", text)
	}
	return newRange(least, most, unit)
}

func newRange(least, most, unit int64) (Range, error) {
	switch {
	case least < 0:
		return Range{}, fmt.Errorf("the minimum of %d is negative", least)
	case least > most:
		return Range{}, fmt.Errorf("the minimum of %d is above the maximum of %d", least, most)
	case most > math.MaxInt64/unit:
		return Range{}, fmt.Errorf("the maximum of %d is above the limit of %d", most, math.MaxInt64/unit)
	}
	return Range{least * unit, most * unit}, nil
}

func parseGPUs(texts []string) (limits map[string]Range, err error) {
	for _, text := range texts {
		if strings.Count(text, ":") != 2 {
			return nil, fmt.Errorf("%.40q is not type:min:max", text)
		}
		name, span, _ := strings.Cut(text, ":")
		limit, err := parseRange(span, 1)
		if err == nil {
			limits, err = withGPU(limits, strings.TrimSpace(name), limit)
		}
		if err != nil {
			return nil, err
		}
	}
	return limits, nil
}

func withGPU(limits map[string]Range, name string, limit Range) (map[string]Range, error) {
	if _, repeated := limits[name]; repeated {
		return nil, fmt.Errorf("type %q is given twice", name)
	}
	if name == "" || len(validation.IsValidLabelValue(name)) > 0 {
		return nil, fmt.Errorf("type %.80q cannot be the value of a Node's GPU label", name)
	}
	if limits == nil {
		limits = map[string]Range{}
	}
	limits[name] = limit
	return limits, nil
}

// parseExpanders takes the flag's least-waste and the object's LeastWaste alike.
func parseExpanders(names []string) (chain []Expander, err error) {
	plain := strings.NewReplacer("-", "", "_", "", " ", "")
	for _, name := range names {
		i := slices.IndexFunc(allExpanders, func(e Expander) bool { return strings.EqualFold(plain.Replace(string(e)), plain.Replace(name)) })
		switch {
		case i < 0:
			return nil, fmt.Errorf("%.40q is not supported; choose from %v", name, allExpanders)
		case slices.Contains(chain, allExpanders[i]):
			return nil, fmt.Errorf("%s is given twice", allExpanders[i])
		case slices.Contains(chain, Random):
			return nil, fmt.Errorf("%s comes after random, which leaves it nothing to choose from", allExpanders[i])
		}
		chain = append(chain, allExpanders[i])
	}
	return chain, nil
}

// parseKeys joins lists of the keys of labels or taints.
func parseKeys(lists ...[]string) (keys []string, err error) {
	for _, key := range slices.Concat(lists...) {
		if key = strings.TrimSpace(key); len(validation.IsQualifiedName(key)) > 0 {
			return nil, fmt.Errorf("%.80q is not one key, such as example.com/name, with no value or effect", key)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func checkName(name string, faults func(string) []string) error {
	if len(faults(name)) > 0 {
		return fmt.Errorf("%.80q is not a Kubernetes name: lower-case letters, digits and hyphens", name)
	}
	return nil
}

func (up *ScaleUp) checkBalancing() error {
	if len(up.BalancingLabels) > 0 && len(up.BalancingIgnoreLabels) > 0 {
		return errors.New("cannot be used with --balancing-label, which alone decides what is compared")
	}
	return nil
}
