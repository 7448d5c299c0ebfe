package groups

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // a minimal image has no time zones
)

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
