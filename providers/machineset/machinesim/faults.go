package machinesim

import (
	"errors"
	"net"
	"net/http"
	"syscall"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Fault is what becomes of one call.
type Fault int

// The faults. The client cannot tell the last two apart.
const (
	NoFault Fault = iota
	LostRequest
	LostReply
)

type faults struct {
	outage    bool
	denied    map[[2]string]bool
	watchLag  map[string]time.Duration
	intercept func(Call) Fault
	calls     int
}

func newFaults() faults {
	return faults{denied: map[[2]string]bool{}, watchLag: map[string]time.Duration{}}
}

func (s *Sim) setFault(set func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	set()
	s.wakeWatches()
}

// SetOutage cuts the watches and refuses connections. The Controller goes on working.
func (s *Sim) SetOutage(on bool) { s.setFault(func() { s.outage = on }) }

// Deny takes a permission away, such as "patch" on "machinesets".
func (s *Sim) Deny(verb, resource string) {
	s.setFault(func() { s.denied[[2]string{verb, resource}] = true })
}

// SetWatchLag delays the news of one resource, such as "machines".
func (s *Sim) SetWatchLag(resource string, lag time.Duration) {
	s.setFault(func() { s.watchLag[resource] = lag })
}

// Intercept has decide called before each call is served, or none if it is nil.
// It may sleep and use the Sim, to be a slow network or a concurrent writer.
func (s *Sim) Intercept(decide func(Call) Fault) { s.setFault(func() { s.intercept = decide }) }

// Calls counts the requests so far, other than watches.
func (s *Sim) Calls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls
}

func (s *Sim) serveWithFaults(c *Call) (*http.Response, error) {
	s.mu.Lock()
	if c.Verb != "watch" {
		s.calls++
	}
	outage, denied, decide := s.outage, s.denied[[2]string{c.Verb, c.Resource}], s.intercept
	s.mu.Unlock()
	if outage {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
	}
	if denied {
		return refuse(apierrors.NewForbidden(c.resource(), c.Name, errors.New("the user cannot "+c.Verb+" this resource"))), nil
	}
	fault := NoFault
	if decide != nil {
		fault = decide(*c)
	}
	switch fault {
	case NoFault:
		return s.serve(c), nil
	case LostReply:
		_ = s.serve(c).Body.Close()
	}
	return nil, &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}
}
