package providers

import (
	"encoding"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// These types read a value the same way from the config file and from a tag.

// Parse sets *field to the value that text spells, or leaves it alone.
func Parse[T any, P interface {
	*T
	encoding.TextUnmarshaler
}](field *P, text string) error {
	value := P(new(T))
	if err := value.UnmarshalText([]byte(text)); err != nil {
		return err
	}
	*field = value
	return nil
}

func withoutSpaces(text []byte) string { return strings.Join(strings.Fields(string(text)), "") }

// Quantity is a Kubernetes quantity. "8 GiB" and "8gi" read as 8Gi.
type Quantity struct{ resource.Quantity }

// maxQuantity is well short of where the scheduler's whole numbers overflow.
const maxQuantity = 1 << 60

var (
	// The exponent is kept short because ParseQuantity spends minutes on 1e999999999.
	quantityForm = regexp.MustCompile(`^(\d{1,19}(?:\.\d{0,19})?|\.\d{1,19})\s*([eE][+-]?\d{1,2}|[a-zA-Z]{0,3})$`)
	binaryUnit   = regexp.MustCompile(`^(?i)[kmgtpe]ib?$`)
	vagueUnit    = regexp.MustCompile(`^((?i)[kmgtp]b|(?-i)[Kgtp])$`)
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (q *Quantity) UnmarshalText(text []byte) error {
	if parts := quantityForm.FindStringSubmatch(strings.TrimSpace(string(text))); parts != nil {
		number, unit := parts[1], parts[2]
		switch {
		case binaryUnit.MatchString(unit):
			unit = strings.ToUpper(unit[:1]) + "i"
		case vagueUnit.MatchString(unit):
			return fmt.Errorf("%q may count in powers of 1000 or of 1024; write %s%si for 1024, or the plain number", text, number, strings.ToUpper(unit[:1]))
		}
		if parsed, err := resource.ParseQuantity(number + unit); err == nil && parsed.CmpInt64(maxQuantity) > 0 {
			return fmt.Errorf("%q is above the limit of 1Ei", text)
		} else if err == nil {
			q.Quantity = parsed
			return nil
		}
	}
	return fmt.Errorf("%q is not a quantity such as 4, 500m or 8Gi", text)
}

// Duration is a length of time with its unit, such as 10m.
type Duration time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(strings.ToLower(withoutSpaces(text)))
	if err != nil || parsed < 0 {
		return fmt.Errorf("%q is not a length of time with a unit, such as 90s, 10m or 1h30m", text)
	}
	*d = Duration(parsed)
	return nil
}

// Fraction is a number from 0 to 1. "50%" reads as 0.5.
type Fraction float64

// UnmarshalText implements encoding.TextUnmarshaler.
func (f *Fraction) UnmarshalText(text []byte) error {
	number, percent := strings.CutSuffix(withoutSpaces(text), "%")
	parsed, err := strconv.ParseFloat(number, 64)
	if percent {
		parsed /= 100
	}
	if err != nil || math.IsNaN(parsed) || parsed < 0 || parsed > 1 {
		return fmt.Errorf("%q is not a fraction from 0 to 1, such as 0.5 or 50%%", text)
	}
	*f = Fraction(parsed)
	return nil
}

// Price is an amount in whatever currency all groups share.
type Price float64

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Price) UnmarshalText(text []byte) error {
	parsed, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	if err != nil || math.IsNaN(parsed) || math.IsInf(parsed, 0) || parsed < 0 {
		return fmt.Errorf("%q is not a price such as 0.096, with a decimal point and no currency", text)
	}
	*p = Price(parsed)
	return nil
}

// Switch is true or false, also spelled yes/no, on/off or 1/0.
type Switch bool

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Switch) UnmarshalText(text []byte) error {
	switch strings.ToLower(withoutSpaces(text)) {
	case "true", "t", "yes", "on", "1":
		*s = true
	case "false", "f", "no", "off", "0":
		*s = false
	default:
		return fmt.Errorf("%q is neither true nor false", text)
	}
	return nil
}

// Repeated finds the first item whose key an earlier one has, and gives that key.
func Repeated[T any](items []T, key func(T) string) (string, bool) {
	seen := make(map[string]bool, len(items))
	for _, item := range items {
		name := key(item)
		if seen[name] {
			return name, true
		}
		seen[name] = true
	}
	return "", false
}
