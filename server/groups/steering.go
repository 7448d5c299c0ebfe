package groups

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // a minimal image has no time zones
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

// Days is a set of weekdays, written as mon, Monday or mon-fri.
type Days uint8

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Days) UnmarshalText(text []byte) error {
	first, last, isRange := strings.Cut(strings.ReplaceAll(string(text), "–", "-"), "-")
	if !isRange {
		last = first
	}
	from, to := weekday(first), weekday(last)
	if from < 0 || to < 0 {
		return fmt.Errorf("%.40q is not a day such as mon, or a range such as mon-fri", text)
	}
	for *d = 1 << to; from != to; from = (from + 1) % 7 {
		*d |= 1 << from
	}
	return nil
}

func weekday(name string) time.Weekday {
	name = strings.ToLower(strings.TrimSpace(name))
	for day := time.Sunday; day <= time.Saturday; day++ {
		if len(name) >= 3 && strings.HasPrefix(strings.ToLower(day.String()), name) {
			return day
		}
	}
	return -1
}

// Clock is a time of day, in minutes.
type Clock int

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Clock) UnmarshalText(text []byte) error {
	written := strings.ToLower(strings.Join(strings.Fields(string(text)), ""))
	if written == "24:00" {
		written = "0:00"
	}
	for _, layout := range []string{"15:04", "15:04:05", "3:04pm", "3pm"} {
		if parsed, err := time.Parse(layout, written); err == nil && parsed.Second() == 0 {
			*c = Clock(parsed.Hour()*60 + parsed.Minute())
			return nil
		}
	}
	return fmt.Errorf("%.40q is not a time of day such as 08:00 or 18:30", text)
}

// TimeZone is one of the IANA database's.
type TimeZone struct{ *time.Location }

// UnmarshalText implements encoding.TextUnmarshaler.
func (z *TimeZone) UnmarshalText(text []byte) (err error) {
	name := string(text)
	if strings.EqualFold(name, "UTC") {
		name = "UTC"
	}
	if z.Location, err = time.LoadLocation(name); err != nil || name == "" || name == "Local" {
		return fmt.Errorf("%.40q is not a time zone such as Europe/Berlin or UTC; letter case matters", text)
	}
	return nil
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
