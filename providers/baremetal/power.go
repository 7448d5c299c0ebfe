package baremetal

import (
	"context"
	"errors"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/fleet"
)

// shutDownAgain is when a shutdown is repeated, for a host that was still booting and missed it.
const shutDownAgain = time.Minute

// Start implements fleet.Fleet.
func (r *racks) Start(ctx context.Context, _ string, machine fleet.Member) error {
	h := r.hosts[machine.ID]
	return h.converse(ctx, func(s session, phase fleet.Phase) error {
		if phase != fleet.Off {
			return nil
		}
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
		case phase != fleet.On || time.Since(h.shutDownAt) < shutDownAgain:
			return nil
		}
		err := s.send(shutDown)
		if errors.Is(err, errOnlyButton) {
			// No reading shows that an earlier push is not about to take effect, and a second one would then turn the host on.
			var first bool
			if first, err = machine.Once(ctx); err != nil {
				return err
			} else if first {
				err = s.send(pushButton)
			}
		}
		// Only the reply may have been lost.
		if err == nil || errors.Is(err, providers.ErrUnavailable) {
			h.shutDownAt = time.Now()
		}
		return err
	})
}

// Gone implements fleet.Fleet.
func (r *racks) Gone(ctx context.Context, _, machine string) (off bool, err error) {
	h := r.hosts[machine]
	err = h.converse(ctx, func(_ session, phase fleet.Phase) error {
		off = phase == fleet.Off
		return nil
	})
	return off, err
}
