package groups

import (
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

const (
	slotScheme = "outrigger://"
	slotMarker = "/placeholder-"

	// errorWindow is how long a failed member that cannot be released goes on
	// showing its error: two loops of the stock autoscaler, enough to back off.
	// Left errored it is neither a Node nor unregistered, and from the
	// provision time on the stock autoscaler ends every loop trying to fix that.
	errorWindow = 20 * time.Second
)

// fitSlots gives each unfilled slot an id. The autoscaler backs off only for
// ids that were not failing before, so none is ever used again.
func (m *Manager) fitSlots(g *group) {
	unfilled := g.state.Unfilled()
	g.slots = g.slots[max(len(g.slots)-unfilled, 0):]
	for len(g.slots) < unfilled {
		m.slotCount++
		g.slots = append(g.slots, fmt.Sprintf("%s%s%s%s-%d", slotScheme, url.PathEscape(g.id), slotMarker, m.slotPrefix, m.slotCount))
	}
}

// slotGroup reads the group out of a slot's id, which may be another process's.
func slotGroup(providerID string) (group string, isSlot bool) {
	rest, isSlot := strings.CutPrefix(providerID, slotScheme)
	if !isSlot {
		return "", false
	}
	escaped, _, isSlot := strings.Cut(rest, slotMarker)
	group, err := url.PathUnescape(escaped)
	return group, isSlot && err == nil
}

// failing lists the providerIDs of the slots and machines that have a creation error.
func (g *group) failing() []string {
	var ids []string
	if g.state.Failure != nil {
		ids = append(ids, g.slots...)
	}
	for _, machine := range g.state.Machines {
		if machine.Failure != nil && machine.State == providers.Creating {
			ids = append(ids, machine.ProviderID)
		}
	}
	return ids
}

// trackStuck forgets members that no longer fail and, if those that do cannot
// be released, starts their error window.
func (g *group) trackStuck(cannotRelease bool) {
	stuck := map[string]time.Time{}
	for _, id := range g.failing() {
		if since, known := g.stuck[id]; known {
			stuck[id] = since
		} else if cannotRelease {
			stuck[id] = time.Now()
		}
	}
	g.stuck = stuck
}

// muted reports whether the member's error window is over.
func (g *group) muted(providerID string) bool {
	since, stuck := g.stuck[providerID]
	return stuck && time.Since(since) >= errorWindow
}

func (g *group) mutedCount() (count int) {
	for id := range g.stuck {
		if g.muted(id) {
			count++
		}
	}
	return count
}
