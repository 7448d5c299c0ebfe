package ovirtsim

import "net/http"

// Faults last until they are replaced. The zero value is a healthy engine.
type Faults struct {
	// Page answers every request with an HTML page of this status: 503 in an
	// outage, 404 while the engine is being deployed, 200 from a portal in between.
	Page int
	// Hang answers no request until its caller gives up.
	Hang bool
	// NoCapacity refuses to start a VM, and NoStorage to create one.
	NoCapacity, NoStorage bool
	// FailClones makes a new VM vanish when its disks should be ready.
	FailClones bool
	// FailLaunches accepts a start, and lets the VM fall back to down.
	FailLaunches bool
	// IgnoreShutdown accepts a shutdown, and lets the VM stay up.
	IgnoreShutdown bool
	// LockDisks refuses to start or remove a VM that is down.
	LockDisks bool
	// Refuse answers single operations with a fault.
	Refuse map[Op]Refusal
}

// Refusal is a fault's HTTP status and detail. With no detail it is an HTML page.
type Refusal struct {
	Status int
	Detail string
}

// Forbidden is the refusal of a user who lacks a permission.
var Forbidden = Refusal{http.StatusForbidden, "[User is not authorized to perform this action.]"}

// Inject replaces the faults.
func (s *Sim) Inject(faults Faults) {
	defer s.lock()()
	s.faults = faults
}

// LoseReplies carries out the next few requests for an operation, and drops their connections.
func (s *Sim) LoseReplies(op Op, count int) {
	defer s.lock()()
	s.lostReplies[op] = count
}

// ExpireTokens ends every session, as a restart of the engine does.
func (s *Sim) ExpireTokens() {
	defer s.lock()()
	clear(s.tokens)
}

// SetPassword changes the password. Sessions go on.
func (s *Sim) SetPassword(password string) {
	defer s.lock()()
	s.password = password
}
