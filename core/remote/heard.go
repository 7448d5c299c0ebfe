package remote

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	// emptyPatience is how long a provider that had groups must list none before it is believed.
	emptyPatience = 10 * time.Minute
	// maxTarget is far beyond any cluster. The core would plan with each node of a larger one.
	maxTarget = 100_000
)

// listing is all that a provider says at one moment, unchecked.
type listing struct {
	groups   []reading
	gpuLabel string
	// incomplete says why groups that exist may be missing.
	incomplete string
}

// reading is a group as its provider gives it. Its machines are in the order of their ids.
type reading struct {
	Group
	template []byte
}

func sortMachines(machines []Machine) {
	slices.SortStableFunc(machines, func(a, b Machine) int { return cmp.Compare(a.ProviderID, b.ProviderID) })
}

// heard is the latest listing, with the last good values in place of any nonsense.
type heard struct {
	known      bool
	incomplete error
	gpuLabel   string
	groups     map[string]reading
	emptySince time.Time
}

func (h *heard) take(news listing) {
	groups := make(map[string]reading, len(news.groups))
	for _, r := range news.groups {
		r.check(h.groups[r.ID])
		if twin, repeated := groups[r.ID]; repeated {
			if twin.Target >= r.Target {
				r = twin
			}
			r.Frozen = "the provider lists two groups with this id"
		}
		groups[r.ID] = r
	}

	if len(groups) > 0 || news.incomplete != "" {
		h.emptySince = time.Time{}
	} else if len(h.groups) > 0 {
		if h.emptySince.IsZero() {
			h.emptySince = time.Now()
		}
		if time.Since(h.emptySince) < emptyPatience {
			news.incomplete = "the provider suddenly lists no groups"
		}
	}
	h.known = h.known || len(groups) > 0 || news.incomplete == ""
	h.incomplete = nil
	if news.incomplete != "" {
		h.incomplete = errors.New(news.incomplete)
		for id, r := range h.groups {
			if _, listed := groups[id]; !listed {
				r.Frozen = news.incomplete
				groups[id] = r
			}
		}
	}
	h.groups, h.gpuLabel = groups, news.gpuLabel
}

// check freezes a group that makes no sense, and leaves it with values that do.
func (r *reading) check(last reading) {
	freeze := func(format string, args ...any) { r.Frozen = cmp.Or(r.Frozen, fmt.Sprintf(format, args...)) }
	if r.ID == "" {
		freeze("the provider gives it no id")
	}
	if r.Target < 0 || r.Target > maxTarget {
		freeze("the provider gives it a target of %d", r.Target)
		r.Target = max(last.Target, len(r.Machines))
	}
	if r.Min < 0 || r.Min > r.Max {
		freeze("the provider gives it a minimum of %d and a maximum of %d", r.Min, r.Max)
		r.Min, r.Max = r.Target, r.Target
	}
	// A provider from before that option leaves it zero, which would cost every machine before it boots.
	if limit := r.Options.ProvisionTime; limit != nil && *limit == 0 {
		r.Options.ProvisionTime = nil
	}
	if !r.Options.sensible() {
		freeze("the provider gives it a utilization threshold outside 0 to 1, or a negative time")
		r.Options = last.Options
	}
	if price := r.PricePerHour; price != nil && !within(*price, math.MaxFloat64) {
		freeze("the provider gives it a price of %v", *price)
		r.PricePerHour = last.PricePerHour
	}
	if bytes.Equal(r.template, last.template) {
		r.Template = last.Template
	} else if err := r.decodeTemplate(); err != nil {
		freeze("its template cannot be used: %v", err)
		r.Template, r.template = last.Template, last.template
	}
	// A group that could not be read has not lost its machines, which still count towards the limits.
	if r.Frozen != "" && len(r.Machines) == 0 {
		r.Target, r.Machines = max(r.Target, last.Target), last.Machines
		if last.Template != nil {
			r.Template, r.template = last.Template, last.template
		}
	}
}

func (r *reading) decodeTemplate() error {
	if len(r.template) == 0 {
		return nil
	}
	r.Template = &corev1.Node{}
	if err := r.Template.Unmarshal(r.template); err != nil {
		return err
	}
	for _, resources := range []corev1.ResourceList{r.Template.Status.Capacity, r.Template.Status.Allocatable} {
		for _, amount := range resources {
			if amount.Sign() < 0 {
				return errors.New("it has a negative amount of a resource")
			}
		}
	}
	return nil
}

func (o Options) sensible() bool {
	for _, threshold := range []*float64{o.UtilizationThreshold, o.GPUUtilizationThreshold} {
		if threshold != nil && !within(*threshold, 1) {
			return false
		}
	}
	return !slices.ContainsFunc([]*time.Duration{o.UnneededTime, o.UnreadyTime, o.ProvisionTime}, func(d *time.Duration) bool { return d != nil && *d < 0 })
}

// within is false for NaN too.
func within(value, most float64) bool { return value >= 0 && value <= most }
