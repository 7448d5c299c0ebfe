package groups

import (
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// timeProvisioning pairs each machine that has begun to run with the oldest slot that was waiting for one.
func (m *Manager) timeProvisioning(g *group, before, after *providers.Group) {
	ran := map[string]bool{}
	if len(g.wantedAt) > 0 {
		for _, machine := range before.Machines {
			ran[machine.ID] = machine.State != providers.Creating
		}
	}
	waiting := after.Target
	for _, machine := range after.Machines {
		if machine.State != providers.Running {
			continue
		}
		if waiting--; len(g.wantedAt) > 0 && !ran[machine.ID] {
			m.observer.Provisioned(g.backend.Name, g.id, time.Since(g.wantedAt[0]))
			g.wantedAt = g.wantedAt[1:]
		}
	}
	for len(g.wantedAt) < waiting {
		g.wantedAt = append(g.wantedAt, time.Now())
	}
	g.wantedAt = g.wantedAt[:max(waiting, 0)]
}
