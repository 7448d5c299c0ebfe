package aws

import (
	"maps"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// history is what one reading of a group needs from earlier ones. Losing it only delays things.
type history struct {
	// Launches before attemptStart belong to an earlier attempt. Both times are on AWS's clock.
	attemptStart, failedAt time.Time
	failure                *providers.Failure

	// quietSince is when the group came to look like quietAs, with no surplus.
	quietSince time.Time
	quietAs    string
}

// remember runs change on the group's history, under the lock.
func (p *Provider) remember(a *asg, change func(h *history)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.histories[a.name] == nil {
		p.histories[a.name] = &history{attemptStart: a.asOf.Add(-lookBackAtStart)}
	}
	change(p.histories[a.name])
}

func (p *Provider) forgetAllBut(listed map[string]*asg) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.histories, func(name string, _ *history) bool { return listed[name] == nil })
}
