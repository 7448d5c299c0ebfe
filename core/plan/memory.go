package plan

import (
	"maps"
	"regexp"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/outrigger-autoscaler/outrigger/core/remote"
	"github.com/outrigger-autoscaler/outrigger/core/settings"
	"github.com/outrigger-autoscaler/outrigger/internal/overlay"
)

const (
	// cleanupRetry is the wait after a provider has refused to give up a machine.
	cleanupRetry = 30 * time.Second
	// Each removal that fails may have evicted pods for nothing, and its cause may well last.
	firstDrainRest, longestDrainRest, drainRestReset = 5 * time.Minute, 24 * time.Hour, 48 * time.Hour
)

// Memory is what one plan passes to the next: timers and hints. Losing it makes
// waits begin again, and never lets a limit be passed. The zero value is ready to use.
type Memory struct {
	groups map[GroupKey]*groupMemory
	// unneeded and tainted give, by Node, since when it has been so.
	unneeded, tainted map[types.UID]time.Time
	// drainRests are for Nodes with pods whose removal has failed.
	drainRests map[types.UID]rest
	// hints keep a pending pod on the group that was grown for it, so that it takes no other pod's room.
	hints      map[types.UID]hint
	priorities map[*regexp.Regexp]int
	last       activity
}

// hint is a pod's group in the last plan, and its turn.
type hint struct {
	group GroupKey
	turn  int
}

type activity struct{ add, delete, failure time.Time }

type groupMemory struct {
	previous *remote.Group
	// waiting gives, by providerID, since when a machine has been on its way; failed, those that have caused a back-off.
	waiting map[string]time.Time
	failed  map[string]bool
	// unfilled is how many slots the provider lists nothing for, and since when.
	unfilled      int
	unfilledSince time.Time

	promise promise

	backoff          Backoff
	rest             rest
	cleanupRefusedAt time.Time
	last             activity
}

func (m *Memory) group(key GroupKey) *groupMemory {
	if m.groups == nil {
		m.groups = map[GroupKey]*groupMemory{}
	}
	if m.groups[key] == nil {
		m.groups[key] = &groupMemory{}
	}
	return m.groups[key]
}

// Grew records an order that was carried out.
func (m *Memory) Grew(key GroupKey, now time.Time) { m.last.add, m.group(key).last.add = now, now }

// Shrank records the end of a removal.
func (m *Memory) Shrank(removal Removal, err error, now time.Time) {
	if g := m.group(removal.Group); err == nil {
		m.last.delete, g.last.delete = now, now
	} else {
		m.last.failure, g.last.failure = now, now
	}
	uid := removal.Victim.Node.UID
	delete(m.unneeded, uid)
	maps.DeleteFunc(m.drainRests, func(_ types.UID, r rest) bool { return now.Sub(r.failedAt) > drainRestReset })
	if err != nil && len(removal.Pods) > 0 {
		m.drainRests = overlay.Map(m.drainRests, map[types.UID]rest{uid: m.drainRests[uid].next(firstDrainRest, longestDrainRest, drainRestReset, now)})
	}
}

// Restored begins the Node's wait again, in case its taint was not lifted or the news of that is slow.
func (m *Memory) Restored(node types.UID) { delete(m.tainted, node) }

// CleanupFailed holds off the group's next cleanup.
func (m *Memory) CleanupFailed(key GroupKey, now time.Time) { m.group(key).cleanupRefusedAt = now }

// BackOff rests a group that has failed, for twice as long as last time.
func (m *Memory) BackOff(key GroupKey, failure remote.Failure, rules settings.ScaleUp, now time.Time) Backoff {
	g := m.group(key)
	g.rest = g.rest.next(rules.InitialBackoff, rules.MaxBackoff, rules.BackoffReset, now)
	g.backoff = Backoff{Group: key, Failure: failure, Until: g.rest.failedAt.Add(g.rest.length)}
	return g.backoff
}

// rest is a wait after a failure.
type rest struct {
	failedAt time.Time
	length   time.Duration
}

// next is the rest after one more failure.
func (r rest) next(first, longest, reset time.Duration, now time.Time) rest {
	switch passed := now.Sub(r.failedAt); {
	case r.length == 0 || passed > reset:
		r.length = first
	case passed >= r.length: // failures within one rest are one failure
		r.length = min(2*r.length, longest)
	}
	return rest{now, r.length}
}

func (p *planner) rested(r rest) bool { return p.elapsed(r.failedAt, r.length) }

func (p *planner) backoff(g *group) (backoff Backoff, backedOff bool) {
	return g.memory.backoff, !p.elapsed(g.memory.backoff.Until, 0)
}

// since is when a state began, if the last plan saw it too, or else now.
func since[K comparable](last map[K]time.Time, key K, now time.Time) time.Time {
	if began, known := last[key]; known {
		return began
	}
	return now
}
