package groups

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

const (
	// echoWait is how long a write is believed over reads that do not show it.
	echoWait = 30 * time.Second
	// replicaLag is how long a read may still miss a write that another read
	// has shown, or one whose reply was lost. A write can wait it out within 5 s.
	replicaLag = 2 * time.Second
)

// echo is what reads should show after our recent writes. Infrastructure may
// answer from a replica that lags, and +1 on a count that is 2 behind would
// lower it. It is passed to other instances as the Lease's note, so its JSON
// form is a stored format.
type echo struct {
	At    time.Time `json:"at"`
	Until time.Time `json:"until"`
	// Target is the count last written, and Earlier those that it replaced.
	Target  int      `json:"target"`
	Earlier []int    `json:"earlier,omitempty"`
	Removed []string `json:"removed,omitempty"`
	// DoubtUntil is when reads will show whether a write with no reply took effect.
	DoubtUntil time.Time `json:"doubtUntil,omitzero"`
}

func (e *echo) awaited() bool { return time.Now().Before(e.Until) }

func (e *echo) record(from, to int, removed []string) {
	if !e.awaited() {
		*e = echo{}
	}
	e.At, e.Until, e.Target = time.Now(), time.Now().Add(echoWait), to
	if !slices.Contains(e.Earlier, from) {
		e.Earlier = append(e.Earlier, from)
	}
	e.Removed = append(e.Removed, removed...)
}

func (e *echo) doubt() { e.At, e.DoubtUntil = time.Now(), time.Now().Add(replicaLag) }

// admit reports whether a reading can be used. It corrects one in which only the states of removed machines lag.
func (e *echo) admit(state *providers.Group) bool {
	if !e.awaited() {
		return true
	}
	if state.Target != e.Target && slices.Contains(e.Earlier, state.Target) {
		return false
	}
	if lagged := markDeleting(state, e.Removed); !lagged && time.Until(e.Until) > replicaLag {
		e.Until = time.Now().Add(replicaLag)
	}
	return true
}

// markDeleting reports whether any of the machines was not Deleting before.
func markDeleting(state *providers.Group, ids []string) (changed bool) {
	removed := make(map[string]bool, len(ids))
	for _, id := range ids {
		removed[id] = true
	}
	state.Machines = slices.Clone(state.Machines)
	for i, machine := range state.Machines {
		if removed[machine.ID] && machine.State != providers.Deleting {
			state.Machines[i].State, changed = providers.Deleting, true
		}
	}
	return changed
}

func (e *echo) note() string {
	note, _ := json.Marshal(e) // plain data cannot fail
	return string(note)
}

// adopt takes over another instance's echo if it is the newer one.
func (e *echo) adopt(note string) {
	var other echo
	if json.Unmarshal([]byte(note), &other) == nil && other.At.After(e.At) {
		*e = other
	}
}
