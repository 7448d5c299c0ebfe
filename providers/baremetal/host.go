package baremetal

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers/fleet"
)

// driver is a host's protocol. It is used by whoever has the device's turn.
type driver interface {
	open(ctx context.Context, login Login) (session, error)
}

// session is one conversation, which ends with the context that opened it. A read comes before any send.
type session interface {
	read() (status, error)
	send(command) error
	close()
}

type command int

const (
	powerOn command = iota
	shutDown
	forceOff
)

// status is what a BMC says of its host. What it does not know is zero.
type status struct {
	phase    fleet.Phase
	uuid     string
	hardware hardware
}

// host is a configured host, and the last that was heard of it.
type host struct {
	HostConfig
	device *device
	driver driver

	mu sync.Mutex
	// heard has the phase Unknown while err is set, and keeps the rest.
	heard   status
	err     error
	heardAt time.Time
	probe   *probe
	// poweredOnAt and shutDownAt are commands whose effect has not been seen yet.
	poweredOnAt, shutDownAt time.Time
}

// converse reads the host afresh, and then lets act send commands.
func (h *host) converse(ctx context.Context, act func(session, fleet.Phase) error) error {
	release, err := h.device.take(ctx)
	if err != nil {
		h.record(status{}, err)
		return err
	}
	defer release()
	heard := false
	err = h.device.withLogin(h.Credentials, func(login Login) error {
		s, err := h.driver.open(ctx, login)
		if err != nil {
			return err
		}
		defer s.close()
		now, err := s.read()
		if heard = err == nil; !heard {
			return err
		}
		h.record(now, nil)
		return act(s, now.phase)
	})
	if !heard {
		h.record(status{}, err)
	}
	return err
}

func (h *host) record(now status, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	// Some BMCs forget the inventory while the host is off.
	if !now.hardware.sized() && h.heard.hardware.sized() || err != nil {
		now.hardware = h.heard.hardware
	}
	now.uuid = cmp.Or(now.uuid, h.heard.uuid)
	h.heard, h.err, h.heardAt = now, err, time.Now()
	switch now.phase {
	case fleet.On:
		h.poweredOnAt = time.Time{}
	case fleet.Off:
		h.shutDownAt = time.Time{}
	}
}

func (h *host) last() (heard status, probing bool, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.heard, h.probe != nil, h.err
}

// since and mark use one of the host's times under its lock.
func (h *host) since(at *time.Time) time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	return time.Since(*at)
}

func (h *host) mark(at *time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	*at = time.Now()
}
