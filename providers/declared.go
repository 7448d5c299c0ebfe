package providers

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/outrigger-autoscaler/outrigger/internal/overlay"
)

// PriceKey is the tag or annotation that declares PricePerHour on the infrastructure.
const PriceKey = "outrigger/price-per-hour"

// Declared is what a user states about a group, in the config file or on the
// infrastructure. It beats anything learned or computed.
type Declared struct {
	Labels map[string]string `yaml:"labels"`
	Taints []Taint           `yaml:"taints"`
	// Resources set both capacity and allocatable.
	Resources    map[corev1.ResourceName]Quantity `yaml:"resources"`
	Options      Options                          `yaml:"options"`
	PricePerHour *Price                           `yaml:"pricePerHour"`
}

// With returns d with everything that over states laid on top of it.
func (d Declared) With(over Declared) Declared {
	taints := slices.DeleteFunc(slices.Clone(d.Taints), func(t Taint) bool {
		return slices.ContainsFunc(over.Taints, func(o Taint) bool { return o.Key == t.Key && o.Effect == t.Effect })
	})
	return Declared{
		Labels:       overlay.Map(d.Labels, over.Labels),
		Taints:       append(taints, over.Taints...),
		Resources:    overlay.Map(d.Resources, over.Resources),
		Options:      d.Options.with(over.Options),
		PricePerHour: cmp.Or(over.PricePerHour, d.PricePerHour),
	}
}

// Validate reports labels and resources that no Node could have.
func (d *Declared) Validate() error {
	var errs []error
	for _, key := range slices.Sorted(maps.Keys(d.Labels)) {
		if err := checkKeyAndValue(key, d.Labels[key]); err != nil {
			errs = append(errs, fmt.Errorf("labels: %w", err))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.Resources)) {
		if err := checkResource(name, d.Resources[name]); err != nil {
			errs = append(errs, fmt.Errorf("resources: %s: %w", name, err))
		}
	}
	return errors.Join(errs...)
}

func checkKeyAndValue(key, value string) error {
	if faults := validation.IsQualifiedName(key); len(faults) > 0 {
		return fmt.Errorf("key %q: %s", key, faults[0])
	}
	if faults := validation.IsValidLabelValue(value); len(faults) > 0 {
		return fmt.Errorf("%s: value %q: %s", key, value, faults[0])
	}
	return nil
}

const (
	// No node has less memory or disk than this, so a smaller figure lacks its unit.
	leastBytes = 32 << 20
	// No node has more cores than this, so a larger figure has the wrong unit.
	mostCores = 100_000
)

func checkResource(name corev1.ResourceName, amount Quantity) error {
	if faults := validation.IsQualifiedName(string(name)); len(faults) > 0 {
		return errors.New(faults[0])
	}
	for _, standard := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourcePods, corev1.ResourceEphemeralStorage} {
		if name != standard && strings.EqualFold(string(name), string(standard)) {
			return fmt.Errorf("resource names are case-sensitive; write %s", standard)
		}
	}
	if name == corev1.ResourceCPU && amount.CmpInt64(mostCores) > 0 {
		return fmt.Errorf("%s is counted in cores, and no node is that large; thousandths take a lower-case m, as in 3500m", &amount.Quantity)
	}
	inBytes := name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage
	if inBytes && !amount.IsZero() && amount.CmpInt64(leastBytes) < 0 {
		return fmt.Errorf("%s is counted in bytes, and no node is that small; add the unit, as in 8Gi or 512Mi", &amount.Quantity)
	}
	return nil
}
