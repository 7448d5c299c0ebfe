package baremetal

import (
	"context"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers/fleet"
)

const (
	// powerOnLag is how long a BMC may go on saying Off after it has taken a power-on.
	powerOnLag = 30 * time.Second
	// shutDownAgain is when a shutdown is repeated, for a host that was still booting and missed it.
	shutDownAgain = time.Minute
)

// Start implements fleet.Fleet.
func (r *racks) Start(ctx context.Context, _ string, machine fleet.Member) error {
	h := r.hosts[machine.ID]
	return h.converse(ctx, func(s session, phase fleet.Phase) error {
		if phase != fleet.Off {
			return nil
		}
		defer h.mark(&h.poweredOnAt) // even after an error, since only the reply may have been lost
		return s.send(powerOn)
	})
}

// Stop implements fleet.Fleet.
func (r *racks) Stop(ctx context.Context, _ string, machine fleet.Member, force bool) error {
	h := r.hosts[machine.ID]
	return h.converse(ctx, func(s session, phase fleet.Phase) error {
		switch {
		case force && phase != fleet.Off:
			return s.send(forceOff)
		case phase != fleet.On || h.since(&h.shutDownAt) < shutDownAgain:
			return nil
		}
		err := s.send(shutDown)
		if err == nil {
			h.mark(&h.shutDownAt)
		}
		return err
	})
}

// Gone implements fleet.Fleet. A host that may yet obey a power-on is not off: it would come up as nobody's.
func (r *racks) Gone(ctx context.Context, _, machine string) (off bool, err error) {
	h := r.hosts[machine]
	err = h.converse(ctx, func(_ session, phase fleet.Phase) error {
		off = phase == fleet.Off && h.since(&h.poweredOnAt) > powerOnLag
		return nil
	})
	return off, err
}
