package groups

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/outrigger-autoscaler/outrigger/internal/providerid"
	"github.com/outrigger-autoscaler/outrigger/providers"
)

// A delete of a machine that left this recently is a repeat, not a mistake.
const departedLife = 15 * time.Minute

// group is one group's state, guarded by Manager.mu.
type group struct {
	// readFrom is when, by the Manager's clock, the read that gave its state began.
	readFrom uint64

	id, name string
	backend  *backend

	state     providers.Group // the last good reading, with our writes applied; its slices are never changed in place
	readAt    time.Time
	readErr   error // set while the state is only the last good one
	lastError *Problem
	polledAt  time.Time
	changedAt time.Time

	slots    []string             // an id for each unfilled slot, oldest first
	stuck    map[string]time.Time // providerID → since when this failed member could not be released
	departed map[string]departure // by providerid.ID.Name

	// wantedAt has an entry for each machine that is still to run, oldest first.
	wantedAt []time.Time

	queue   []*write
	writing bool
	wroteAt uint64 // on Manager.clock
	echo    echo

	view  *View
	dirty bool
}

// departure is when a machine was last seen Deleting.
type departure struct {
	machine providerid.ID
	at      time.Time
}

// Problem is an error and when it happened.
type Problem struct {
	Message string
	At      time.Time
}

func newProblem(err error) *Problem { return &Problem{Message: asText(err.Error()), At: time.Now()} }

// asText must wrap all that a back end says. An error may quote any bytes, and one that is not UTF-8 fails the reply for every group.
func asText(said string) string { return strings.ToValidUTF8(said, "?") }

// supersedes reports whether a write may be newer than a read that started then.
func (g *group) supersedes(started uint64) bool { return g.writing || g.wroteAt > started }

func (g *group) readFailed(err error) {
	g.readErr, g.lastError, g.dirty = err, newProblem(err), true
}

// accept takes in a reading.
func (m *Manager) accept(g *group, state providers.Group) {
	if errors.Is(state.Err, providers.ErrUnavailable) && !g.readAt.IsZero() && g.state.Err == nil {
		m.log.Warn("cannot read a group; serving its last good state", zap.String("group", g.id), zap.Error(state.Err))
		g.readFailed(state.Err)
		return
	}
	if failure, before := firstFailure(&state), firstFailure(&g.state); failure != nil && (before == nil || *before != *failure) {
		m.log.Warn("machines cannot be created", zap.String("group", g.id), zap.String("code", failure.Code), zap.String("reason", failure.Message))
		m.observer.Failed(g.backend.Name, g.id)
		g.lastError = newProblem(failure)
	}
	g.readAt, g.readErr = time.Now(), nil
	m.setState(g, state)
}

func firstFailure(state *providers.Group) *providers.Failure {
	failure := state.Failure
	for i := range state.Machines {
		failure = cmp.Or(failure, state.Machines[i].Failure)
	}
	return failure
}

func (m *Manager) setState(g *group, state providers.Group) {
	now, before := time.Now(), g.state
	sameMachines := slices.EqualFunc(before.Machines, state.Machines, func(a, b providers.Machine) bool {
		return a.ProviderID == b.ProviderID && a.NodeName == b.NodeName
	})
	sameStates := slices.EqualFunc(before.Machines, state.Machines, func(a, b providers.Machine) bool { return a.State == b.State })
	if !sameMachines || !sameStates || before.Target != state.Target || before.Unsettled != state.Unsettled {
		g.changedAt = now
	}
	m.reindex = m.reindex || !sameMachines

	maps.DeleteFunc(g.departed, func(_ string, d departure) bool { return now.Sub(d.at) > departedLife })
	for _, machine := range state.Machines {
		if machine.State == providers.Deleting {
			if g.departed == nil {
				g.departed = map[string]departure{}
			}
			id := providerid.Parse(machine.ProviderID)
			g.departed[id.Name] = departure{id, now}
		}
	}
	m.timeProvisioning(g, &before, &state)
	g.state, g.dirty = state, true
	m.fitSlots(g)
}

// nextRead says when a group with something in flight is read again. The
// longer nothing has changed the rarer that is, until full listings suffice:
// a lifecycle hook or a sold-out zone can keep a group waiting for hours.
func (g *group) nextRead(polling Polling) (due time.Time, busy bool) {
	interval := max(g.polledAt.Sub(g.changedAt)/4, polling.busy())
	if g.state.Working {
		interval = min(interval, 3*polling.busy(), polling.rest()/2)
	}
	if g.writing || interval >= polling.rest() {
		return time.Time{}, false
	}
	busy = len(g.slots) > 0 || g.state.Unsettled || g.state.Working || g.echo.awaited() || errors.Is(g.state.Err, providers.ErrUnavailable) ||
		slices.ContainsFunc(g.state.Machines, func(machine providers.Machine) bool { return machine.State != providers.Running })
	return g.polledAt.Add(interval), busy
}
