package providers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

func TestWithOverridesOnlyWhatIsStated(t *testing.T) {
	base := providers.Declared{
		Labels:  map[string]string{"a": "base", "b": "base"},
		Taints:  []providers.Taint{{Key: "a", Value: "base", Effect: "NoSchedule"}, {Key: "a", Effect: "NoExecute"}},
		Options: providers.Options{ZeroOrMaxNodeScaling: new(providers.Switch(true))}, PricePerHour: new(providers.Price(1)),
	}
	both := base.With(providers.Declared{
		Labels: map[string]string{"a": "over"}, Taints: []providers.Taint{{Key: "a", Value: "over", Effect: "NoSchedule"}}, PricePerHour: new(providers.Price(0)),
	})
	assert.Equal(t, map[string]string{"a": "over", "b": "base"}, both.Labels)
	assert.Equal(t, []providers.Taint{{Key: "a", Effect: "NoExecute"}, {Key: "a", Value: "over", Effect: "NoSchedule"}}, both.Taints)
	assert.Equal(t, base.Options, both.Options)
	assert.Zero(t, *both.PricePerHour)
	assert.Equal(t, "base", base.Labels["a"])
}

func TestValidateRefusesResourcesThatNoNodeHas(t *testing.T) {
	validate := func(name corev1.ResourceName, amount string) error {
		return (&providers.Declared{Resources: map[corev1.ResourceName]providers.Quantity{name: quantity(amount)}}).Validate()
	}
	assert.NoError(t, validate("memory", "512Mi"))
	assert.NoError(t, validate("cpu", "1920"))
	assert.ErrorContains(t, validate("memory", "8192"), "add the unit")
	assert.ErrorContains(t, validate("CPU", "4"), "write cpu")
	assert.ErrorContains(t, validate("cpu", "3500M"), "lower-case m")
}
