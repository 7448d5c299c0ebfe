// Package redfishsim simulates BMCs that speak Redfish, with their vendors' quirks, and the hosts behind them.
//
// A Sim is an http.Handler that tells its BMCs apart by the Host header, and an
// http.RoundTripper that needs no network. It runs no goroutine of its own.
package redfishsim

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
)

// The account that every BMC starts with.
const (
	Username = "outrigger"
	Password = "simulated-secret"
)

// Host is a machine to add. Only its Name is required.
type Host struct {
	Name string
	// BMC is the host or host:port that its BMC answers for. Hosts that share one are an enclosure.
	BMC    string
	Vendor Vendor
	// UUID defaults to one made from the name, and the size to 16 threads and 64 GiB.
	UUID               string
	Threads, MemoryGiB int
	ARM                bool
	On                 bool
	// PowerOnTime is how long the power takes to show as On, BootTime how long the
	// system then takes to be up, and ShutdownTime how long it takes to stop by itself.
	PowerOnTime, BootTime, ShutdownTime time.Duration
}

// Faults are what is wrong with a host or its BMC.
type Faults struct {
	// Down drops every connection, and Hang answers none, for the whole BMC.
	Down, Hang bool
	// Busy answers 503, with an HTML page.
	Busy bool
	// LoseReplies carries out each power command, and drops its connection.
	LoseReplies bool
	// ReadOnly is an account that may not set the power.
	ReadOnly bool
	// IgnoreShutdown and IgnorePowerOn accept the command and do nothing.
	IgnoreShutdown, IgnorePowerOn bool
	// NeverBoots gets power, and no further.
	NeverBoots bool
}

// Sim is any number of BMCs. It is safe for concurrent use.
type Sim struct {
	mu      sync.Mutex
	hosts   map[string]*host
	bmcs    map[string]*bmc
	outage  bool
	latency time.Duration
}

// New makes a Sim with no hosts.
func New() *Sim { return &Sim{hosts: map[string]*host{}, bmcs: map[string]*bmc{}} }

// Add adds a host, and returns its address as Metal3 spells it.
func (s *Sim) Add(spec Host) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	spec.BMC = cmp.Or(spec.BMC, spec.Name+".bmc.test")
	spec.UUID = cmp.Or(spec.UUID, uuid.NewSHA1(uuid.NameSpaceDNS, []byte(spec.Name)).String())
	spec.Threads, spec.MemoryGiB = cmp.Or(spec.Threads, 16), cmp.Or(spec.MemoryGiB, 64)
	b := s.bmcs[spec.BMC]
	if b == nil {
		b = &bmc{password: Password, sessions: map[string]bool{}}
		s.bmcs[spec.BMC] = b
	}
	h := &host{Host: spec, quirks: quirksOf[spec.Vendor], bmc: b}
	if h.path = systemsPath + "/" + h.quirks.systemID; len(b.systems) > 0 {
		h.path += fmt.Sprintf("-%d", len(b.systems)+1)
	}
	if h.On {
		h.boots = 1
	}
	b.systems, s.hosts[spec.Name] = append(b.systems, h), h
	return "redfish://" + spec.BMC + h.path
}

// with runs a function on a host that has been brought up to the present.
func (s *Sim) with(name string, use func(*host)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.hosts[name]
	h.settle()
	use(h)
}

// State is a host as it really is, whatever its BMC says.
type State struct {
	// Host has its defaults filled in, and On is whether it has power now.
	Host
	// Up is whether its system is running, and Boots how often it has got power.
	Up    bool
	Boots int
	// Resets are the power commands that reached its BMC with a valid login, in order.
	Resets []string
	// These count for its whole BMC.
	Requests, FailedLogins, OpenSessions int
}

func (h *host) state() State {
	h.settle()
	return State{
		Host: h.Host, Up: h.up(), Boots: h.boots, Resets: slices.Clone(h.resets),
		Requests: h.bmc.requests, FailedLogins: h.bmc.failedLogins, OpenSessions: len(h.bmc.sessions),
	}
}

// State describes one host.
func (s *Sim) State(name string) (state State) {
	s.with(name, func(h *host) { state = h.state() })
	return state
}

// States describes every host, in order of name.
func (s *Sim) States() (states []State) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, h := range s.hosts {
		states = append(states, h.state())
	}
	slices.SortFunc(states, func(a, b State) int { return cmp.Compare(a.Name, b.Name) })
	return states
}

// SetPower switches a host at once, as someone at the rack would.
func (s *Sim) SetPower(name string, on bool) {
	s.with(name, func(h *host) { h.setPower(on, time.Now()) })
}

// SetFaults replaces a host's faults.
func (s *Sim) SetFaults(name string, faults Faults) {
	s.with(name, func(h *host) { h.faults = faults })
}

// SetPassword changes the password of a host's BMC.
func (s *Sim) SetPassword(name, password string) {
	s.with(name, func(h *host) { h.bmc.password = password })
}

// SetOutage cuts off every BMC.
func (s *Sim) SetOutage(on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outage = on
}

// SetLatency delays every request.
func (s *Sim) SetLatency(latency time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latency = latency
}
