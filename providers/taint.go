package providers

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Taint is a Node taint, written as kubectl writes one: key=value:Effect.
type Taint corev1.Taint

// NewTaint checks a taint's parts. The effect may be in any case, and NO_SCHEDULE is NoSchedule.
func NewTaint(key, value, effect string) (Taint, error) {
	key, value, effect = strings.TrimSpace(key), strings.TrimSpace(value), strings.TrimSpace(effect)
	if err := checkKeyAndValue(key, value); err != nil {
		return Taint{}, err
	}
	for _, known := range []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute} {
		if strings.EqualFold(strings.ReplaceAll(effect, "_", ""), string(known)) {
			return Taint{Key: key, Value: value, Effect: known}, nil
		}
	}
	return Taint{}, fmt.Errorf("taint effect %q is not NoSchedule, PreferNoSchedule or NoExecute", effect)
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Taint) UnmarshalText(text []byte) error {
	pair, effect, found := strings.Cut(string(text), ":")
	if !found {
		return fmt.Errorf("%q is not a taint such as dedicated=batch:NoSchedule", text)
	}
	key, value, _ := strings.Cut(pair, "=")
	taint, err := NewTaint(key, value, effect)
	*t = taint
	return err
}
