package groups

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

const pausedReason = "it is paused in the config file"

// Steering is what an operator asks of one group, whatever its back end.
type Steering struct {
	ID string `yaml:"id"`
	// Paused refuses all writes. Those that were already accepted are finished.
	Paused    bool       `yaml:"paused"`
	Schedules []Schedule `yaml:"schedules"`
}

// Validate implements the config file's check.
func (s *Steering) Validate() error {
	if s.ID == "" {
		return errors.New("id: the group's id is required, with its back end's prefix")
	}
	return nil
}

// Schedule raises a group's minimum for part of some days.
type Schedule struct {
	Min int `yaml:"min"`
	// Days are those on which it begins; none means all.
	Days []Days `yaml:"days"`
	// It lasts into the next day if To is not after From, so with neither it lasts all day.
	From     Clock    `yaml:"from"`
	To       Clock    `yaml:"to"`
	TimeZone TimeZone `yaml:"timeZone"`
}

// Validate implements the config file's check.
func (s *Schedule) Validate() error {
	switch {
	case s.Min < 1:
		return errors.New("min: a number of machines, at least 1, is required")
	case s.TimeZone.Location == nil:
		return errors.New("timeZone: one is required, such as Europe/Berlin or UTC")
	}
	return nil
}

// holds goes by the clock on the wall, so a change to or from summer time needs no care.
func (s *Schedule) holds(now time.Time) bool {
	now = now.In(s.TimeZone.Location)
	clock, today := Clock(now.Hour()*60+now.Minute()), now.Weekday()
	begins := func(day time.Weekday) bool {
		return len(s.Days) == 0 || slices.ContainsFunc(s.Days, func(days Days) bool { return days&(1<<day) != 0 })
	}
	if s.From < s.To {
		return begins(today) && s.From <= clock && clock < s.To
	}
	return begins(today) && s.From <= clock || begins((today+6)%7) && clock < s.To
}

// steer says whether the group is paused, and the highest minimum that is scheduled now. The caller holds mu.
func (m *Manager) steer(id string, now time.Time) (paused bool, floor int) {
	for _, s := range m.steering[id] {
		paused = paused || s.Paused
		for _, schedule := range s.Schedules {
			if schedule.holds(now) {
				floor = max(floor, schedule.Min)
			}
		}
	}
	return paused, floor
}

// leastOf is a group's minimum under a scheduled floor, which cannot raise it past the maximum.
func leastOf(state *providers.Group, floor int) int { return max(state.Min, min(floor, state.Max)) }

// unsteered warns of ids that name no group, since a pause that is misspelt pauses nothing.
func (m *Manager) unsteered(next *Snapshot) (warnings []string) {
	for id := range m.steering {
		if next.byID[id] == nil && next.Partial == nil {
			warnings = append(warnings, fmt.Sprintf("groups: there is no group %.300q to pause or schedule", id))
		}
	}
	slices.Sort(warnings)
	return warnings
}
