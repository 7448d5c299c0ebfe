package fleet

import (
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

const (
	// repeatAfter is how long a step that was accepted is given to show.
	repeatAfter            = 15 * time.Second
	minBackoff, maxBackoff = time.Second, 2 * time.Minute
	// maxFallbacks is how often a machine may begin to start and be found Off again.
	maxFallbacks = 3
)

// progress is how one machine's way to its goal is going. It is kept in memory
// only: a restart begins each timeout afresh, which is slower and never harsher.
type progress struct {
	goal  Goal
	phase Phase
	since time.Time
	// madeAt is when the machine was first seen past Preparing, and existed whether it is known to have been made.
	madeAt  time.Time
	existed bool
	// askedAt is the first try at a graceful shutdown.
	askedAt   time.Time
	forced    bool
	fallbacks int
	// vanishings counts the times that it was being made and then was no more.
	vanishings int

	stepping  bool
	notBefore time.Time
	failures  int
	err       error
}

// observe brings the progress of every machine up to the latest reading.
func (p *pool) observe(now time.Time) {
	listed := map[string]bool{}
	for _, m := range p.latest.machines {
		if m.tended() {
			listed[m.ID] = true
			p.track(m, now)
		}
	}
	maps.DeleteFunc(p.progress, func(id string, known *progress) bool { return !listed[id] && !known.stepping })
	p.unmade = nil
	for _, known := range p.progress {
		if known.goal == Starting && known.madeAt.IsZero() {
			p.unmade = append(p.unmade, known)
		}
	}
}

func (p *pool) track(m *machine, now time.Time) {
	known := p.progress[m.ID]
	if known == nil {
		known = &progress{goal: m.goal, since: now}
		p.progress[m.ID] = known
	} else if known.goal != m.goal {
		*known = progress{goal: m.goal, since: now, stepping: known.stepping}
	}
	if known.phase != m.Phase {
		if m.goal == Starting && known.phase == Changing && m.Phase == Off {
			known.fallbacks++
		}
		if known.fallbacks < maxFallbacks && m.Phase != Unknown {
			known.notBefore, known.failures, known.err = time.Time{}, 0, nil
		}
		known.phase = m.Phase
	}
	known.existed = known.existed || m.Phase != Absent
	if m.Phase == Absent || m.Phase == Preparing {
		known.madeAt = time.Time{}
	} else if known.madeAt.IsZero() {
		known.madeAt = now
	}
}

func (p *progress) finishStep(err error, now time.Time) {
	p.stepping, p.err = false, err
	if err == nil {
		p.failures, p.notBefore = 0, now.Add(repeatAfter<<min(p.fallbacks, maxFallbacks))
		return
	}
	p.failures++
	p.notBefore = now.Add(min(minBackoff<<min(p.failures-1+2*p.vanishings, 10), maxBackoff))
	if lasting(err) != nil {
		p.notBefore = p.notBefore.Add(repeatAfter) // long enough for the autoscaler to see it
	}
}

// lasting is the failure in an error that retrying soon will not cure, or nil.
func lasting(err error) *providers.Failure {
	if failure, is := errors.AsType[*providers.Failure](err); is {
		return failure
	}
	for _, kind := range []error{providers.ErrDenied, providers.ErrInvalid, providers.ErrNotFound, providers.ErrRefused} {
		if errors.Is(err, kind) {
			return &providers.Failure{Code: "StartFailed", Message: err.Error()}
		}
	}
	return nil
}

// failure says why a starting machine is not coming up. Steps go on regardless, since it may have to stay.
func (p *progress) failure(timeouts Timeouts, now time.Time) *providers.Failure {
	if p == nil {
		return nil
	}
	cause := ""
	if p.err != nil {
		cause = ": " + p.err.Error()
	}
	switch failure := lasting(p.err); {
	case failure != nil:
		return failure
	case p.vanishings > 0 && p.madeAt.IsZero():
		return errVanished // also during the next try, or the autoscaler might never look at the right moment
	case p.fallbacks >= maxFallbacks:
		return &providers.Failure{Code: "StartFailed", Message: "it was started several times, and stopped again each time"}
	case p.madeAt.IsZero() && now.Sub(p.since) > timeouts.create():
		return &providers.Failure{Code: "CreateTimeout", Message: fmt.Sprintf("it was not made within %s%s", timeouts.create(), cause)}
	case !p.madeAt.IsZero() && now.Sub(p.madeAt) > timeouts.start():
		return &providers.Failure{Code: "StartTimeout", Message: fmt.Sprintf("it did not start within %s%s", timeouts.start(), cause)}
	}
	return nil
}

// working reports whether news is worth reading often for. A machine that has been stuck for long is not.
func (p *progress) working(now time.Time) bool {
	return p != nil && (p.stepping || (p.goal == Starting || p.goal == Stopping) && now.Sub(p.since) < 30*time.Minute)
}
