package awssim

import (
	"fmt"
	"slices"
	"time"
)

// keptActivities bounds the memory of a long-running sandbox.
const keptActivities = 1000

type activity struct {
	serial                              int
	group, description, status, message string
	start, end                          time.Time // by our clock; end is zero while in progress
}

func (s *Sim) record(g *group, at time.Time, description, status string) *activity {
	a := &activity{serial: s.nextSerial(), group: g.Name, description: description, status: status, start: at}
	g.activities = append(g.activities[max(0, len(g.activities)-keptActivities+1):], a)
	return a
}

func (i *instance) finishActivity(at time.Time) {
	if i.activity != nil {
		i.activity.status, i.activity.end = "Successful", at
		i.activity = nil
	}
}

// reported returns a copy with its times as AWS's clock read them.
func (s *Sim) reported(a activity) activity {
	a.start = a.start.Add(s.skew).Truncate(time.Millisecond)
	if !a.end.IsZero() {
		a.end = a.end.Add(s.skew)
	}
	return a
}

func (s *Sim) describeActivities(p params) (body, *refusal) {
	size, refused := p.pageSize("MaxRecords", 100, 100)
	if refused != nil {
		return nil, refused
	}
	name := p.Get("AutoScalingGroupName")
	var all []activity
	for _, g := range s.groups {
		if name == "" || g.Name == name {
			for _, a := range g.activities {
				all = append(all, s.reported(*a))
			}
		}
	}
	for _, f := range p.autoScalingFilters() {
		excluded, refused := activityFilter(f, name)
		if refused != nil {
			return nil, refused
		}
		all = slices.DeleteFunc(all, excluded)
	}
	slices.SortFunc(all, inProgressThenNewest)
	found, next := page(p, all, size)
	return func(d *document) {
		list(d, "Activities/member", found, d.activity)
		d.optional("NextToken", next)
	}, nil
}

func activityFilter(f filter, group string) (excluded func(activity) bool, _ *refusal) {
	switch {
	case f.name == "Status" && group != "":
		return func(a activity) bool { return !slices.Contains(f.values, a.status) }, nil
	case f.name == "Status":
		return nil, invalid("The Status filter requires an AutoScalingGroupName")
	case f.name != "StartTimeLowerBound" && f.name != "StartTimeUpperBound" || len(f.values) != 1:
		return nil, invalid("Filter %s with %d values is not supported", f.name, len(f.values))
	}
	bound, err := time.Parse(time.RFC3339, f.values[0])
	if err != nil {
		return nil, invalid("%s must be in ISO 8601 format", f.name)
	}
	if f.name == "StartTimeLowerBound" {
		return func(a activity) bool { return a.start.Before(bound) }, nil
	}
	return func(a activity) bool { return a.start.After(bound) }, nil
}

func inProgressThenNewest(a, b activity) int {
	switch {
	case a.end.IsZero() && !b.end.IsZero():
		return -1
	case !a.end.IsZero() && b.end.IsZero():
		return 1
	case !a.start.Equal(b.start):
		return b.start.Compare(a.start)
	}
	return b.serial - a.serial
}

func (d *document) activity(a activity) {
	d.text("ActivityId", fmt.Sprintf("00000000-0000-4000-8000-%012x", a.serial)).text("AutoScalingGroupName", a.group)
	d.text("Description", a.description).text("StatusCode", a.status).optional("StatusMessage", a.message)
	d.text("Cause", "A difference between desired and actual capacity, or a user request.").time("StartTime", a.start)
	if !a.end.IsZero() {
		d.time("EndTime", a.end).number("Progress", 100)
	}
}
