package baremetal

import (
	"context"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers/fleet"
)

const (
	// A reading is reused this long. The idle time is just under the server's usual time between listings.
	idleLife, busyLife = 25 * time.Second, 2 * time.Second
	// A probe is waited for this long from its start: briefly, if it only repeats a good reading of an idle host.
	probePatience, idlePatience = 2 * time.Second, 100 * time.Millisecond
	probeTimeout                = 45 * time.Second
)

// probe is a read that runs in the background, shared by all who want it.
type probe struct {
	waitUntil time.Time
	done      chan struct{}
}

// refresh begins a probe if the last reading is too old. It returns the one under way, or nil.
func (r *racks) refresh(h *host, busy bool) *probe {
	h.mu.Lock()
	defer h.mu.Unlock()
	life, patience := idleLife, probePatience
	if busy {
		life = busyLife
	} else if h.heard.phase != fleet.Unknown {
		patience = idlePatience
	}
	if h.probe != nil || time.Since(h.heard.at) < life || r.background.Err() != nil {
		return h.probe
	}
	p := &probe{time.Now().Add(patience), make(chan struct{})}
	h.probe = p
	// Probes are not limited in number: any limit would let the BMCs that hang starve the others.
	r.probes.Go(func() {
		ctx, cancel := context.WithTimeout(r.background, probeTimeout)
		defer cancel()
		_ = h.converse(ctx, func(session, fleet.Phase) error { return nil }) // the host keeps the error
		h.mu.Lock()
		defer h.mu.Unlock()
		h.probe = nil
		close(p.done)
	})
	return p
}

// refreshGroup returns the probes worth waiting for. Those of BMCs that failed last time are so only if all did.
func (r *racks) refreshGroup(g *group, busy map[string]bool) []*probe {
	var hopeful, doubtful []*probe
	anyHealthy := false
	for _, h := range g.hosts {
		if h.Maintenance {
			continue
		}
		_, _, err := h.last()
		anyHealthy = anyHealthy || err == nil
		switch p := r.refresh(h, busy[h.id()]); {
		case p == nil:
		case err == nil:
			hopeful = append(hopeful, p)
		default:
			doubtful = append(doubtful, p)
		}
	}
	if anyHealthy {
		return hopeful
	}
	return doubtful
}

func await(ctx context.Context, probes []*probe) error {
	for _, p := range probes {
		patience, cancel := context.WithDeadline(ctx, p.waitUntil)
		select {
		case <-p.done:
		case <-patience.Done():
		}
		cancel()
	}
	return ctx.Err()
}
