package baremetal

import (
	"cmp"
	"context"
	"errors"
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
	// pushButton is for a BMC that answers shutDown with errOnlyButton.
	pushButton
)

var errOnlyButton = errors.New("the BMC has only a power button")

// status is what a BMC says of its host. What it does not know is zero.
type status struct {
	phase    fleet.Phase
	uuid     string
	hardware hardware
	// at is set when it is recorded.
	at time.Time
}

// host is a configured host, and the last that was heard of it.
type host struct {
	HostConfig
	device *device
	driver driver
	// shutDownAt is a shutdown whose effect has not been seen yet. The device's turn guards it.
	shutDownAt time.Time

	mu sync.Mutex
	// heard has the phase Unknown while err is set, and keeps the rest.
	heard status
	err   error
	probe *probe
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
		if h.record(now, nil); now.phase == fleet.Off {
			h.shutDownAt = time.Time{}
		}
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
	now.uuid, now.at = cmp.Or(now.uuid, h.heard.uuid), time.Now()
	h.heard, h.err = now, err
}

func (h *host) last() (heard status, probing bool, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.heard, h.probe != nil, h.err
}
