package providers_test

import (
	"encoding"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

func checkSpellings[T any, P interface {
	*T
	encoding.TextUnmarshaler
}](t *testing.T, good map[string]T, bad ...string) {
	t.Helper()
	for text, want := range good {
		var got P
		if assert.NoError(t, providers.Parse(&got, text)) {
			assert.Equal(t, want, *got, text)
		}
	}
	for _, text := range bad {
		var got P
		assert.Error(t, providers.Parse(&got, text), text)
		assert.Nil(t, got, text)
	}
}

func quantity(text string) providers.Quantity {
	return providers.Quantity{Quantity: resource.MustParse(text)}
}

func TestQuantity(t *testing.T) {
	checkSpellings(t, map[string]providers.Quantity{"8 GiB": quantity("8Gi"), "8gi": quantity("8Gi"), " 500m ": quantity("500m"), "8G": quantity("8G"), "1e3": quantity("1e3")},
		"", "-1", "8GB", "8g", "1,5", "1e999999999", "lots")
}

func TestDuration(t *testing.T) {
	checkSpellings(t, map[string]providers.Duration{"1h 30m": providers.Duration(90 * time.Minute), "90 S": providers.Duration(90 * time.Second), "0": 0},
		"", "10", "-1m", "1d")
}

func TestFraction(t *testing.T) {
	checkSpellings(t, map[string]providers.Fraction{"0.5": 0.5, "50 %": 0.5, "1": 1, "0": 0}, "", "50", "101%", "-0.1", "0,5", "NaN")
}

func TestPrice(t *testing.T) {
	checkSpellings(t, map[string]providers.Price{" 0.096": 0.096, "0": 0}, "", "$1", "0,096", "-1", "Inf", "NaN")
}

func TestSwitch(t *testing.T) {
	checkSpellings(t, map[string]providers.Switch{"TRUE": true, "yes": true, "Off": false, "0": false}, "", "2", "maybe")
}

func TestTaint(t *testing.T) {
	checkSpellings(t, map[string]providers.Taint{"a=b:NoSchedule": {Key: "a", Value: "b", Effect: "NoSchedule"}, "a: NO_EXECUTE": {Key: "a", Effect: "NoExecute"}},
		"", "a=b", "a=b:Nope", ":NoSchedule", "a b:NoSchedule")
}
