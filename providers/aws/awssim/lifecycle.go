package awssim

import (
	"slices"
	"time"
)

const launchRetry = 30 * time.Second

// settle does all that Auto Scaling would do to a group at one moment, and
// notes when it next has work.
func (s *Sim) settle(g *group, at time.Time) {
	for {
		g.finishTransitions(at)
		s.scaleIn(g, at)
		s.scaleOut(g, at)
		if g.due = g.nextChange(); g.due.IsZero() || g.due.After(at) {
			break
		}
	}
	s.publish(g, at)
}

func (g *group) suspended(process string) bool { return slices.Contains(g.Suspended, process) }

func (g *group) finishTransitions(at time.Time) {
	g.instances = slices.DeleteFunc(g.instances, func(i *instance) bool {
		if i.until.IsZero() || i.until.After(at) {
			return false
		}
		i.finishActivity(at)
		gone := i.leaving()
		i.State, i.until = inService, time.Time{}
		return gone
	})
}

// scaleIn takes the oldest unprotected instances in service: the ones most
// likely to be running pods.
func (s *Sim) scaleIn(g *group, at time.Time) {
	if g.suspended("Terminate") {
		return
	}
	surplus := g.capacity() - g.Desired
	for _, i := range g.instances {
		switch {
		case i.doomed:
			s.terminate(g, i, at)
		case surplus >= i.weight && i.State == inService && !i.Protected:
			surplus -= i.weight
			s.terminate(g, i, at)
		}
	}
}

func (s *Sim) terminate(g *group, i *instance, at time.Time) {
	i.finishActivity(at)
	i.State, i.until, i.doomed = terminating, at.Add(g.TerminateTime), false
	i.activity = s.record(g, at, "Terminating EC2 instance: "+i.ID, "InProgress")
	s.terminated = append(s.terminated, i.ID)
}

func (s *Sim) scaleOut(g *group, at time.Time) {
	missing := g.Desired - g.capacity()
	if missing <= 0 || g.suspended("Launch") || g.Status != "" {
		g.launches = nil
		return
	}
	weight := s.weight(g)
	wanted := (missing + weight - 1) / weight
	for len(g.launches) < wanted {
		g.launches = append(g.launches, at.Add(g.LaunchDelay))
	}

	var later []time.Time
	failed := false
	for _, due := range g.launches[:wanted] {
		switch {
		case due.After(at):
			later = append(later, due)
		case g.LaunchError != "":
			later, failed = append(later, at.Add(launchRetry)), true
		default:
			i := s.addInstance(g)
			i.until = at.Add(g.BootTime)
			i.activity = s.record(g, at, "Launching a new EC2 instance: "+i.ID, "PreInService")
			s.launched++
		}
	}
	g.launches = later
	if failed { // one activity, however many instances were wanted
		a := s.record(g, at, "Launching a new EC2 instance.  Status Reason: "+g.LaunchError, "Failed")
		a.message, a.end = g.LaunchError, at
	}
}

func (g *group) nextChange() time.Time {
	times := slices.Clone(g.launches)
	for _, i := range g.instances {
		if !i.until.IsZero() {
			times = append(times, i.until)
		}
	}
	if len(times) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}
