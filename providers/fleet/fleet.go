// Package fleet turns infrastructure that can only start and stop single
// machines into groups with a size.
//
// A group's target is derived: its machines, less those that are leaving, plus
// the slots that wait their turn. What each machine is heading for is written
// down before the first step, so any later process carries on from there.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// Fleet is infrastructure that has only single machines. Steps for different
// machines run concurrently, and may be repeated at any point.
type Fleet interface {
	// Pools reads the named pools, within about two seconds however slow single
	// machines are. A machine that is not busy may be answered for from a cache.
	Pools(ctx context.Context, names []string, busy map[string]bool) ([]Pool, error)

	// Start takes one short step towards running. A *providers.Failure is shown
	// to the autoscaler at once; a passing fault is retried until the phase times out.
	// Given a machine that is On and marked Stopping, it marks it Running.
	Start(ctx context.Context, pool string, machine Member) error

	// Stop takes one short step towards Gone. With force, the time for a graceful shutdown is over.
	Stop(ctx context.Context, pool string, machine Member, force bool) error

	// Gone asks afresh whether a VM no longer exists, or a reusable host is off.
	// ErrForeign, from this or a step, means that the machine is no longer the pool's.
	Gone(ctx context.Context, pool, machine string) (bool, error)
}

// Pool is one reading of a group's machines.
type Pool struct {
	// Group is filled in but for its target and machines. The Shapes of a reusable pool are its Members'.
	providers.Group
	Members []Member
	// Reusable pools are a fixed list of hosts, which are spare while they are off.
	// In the others a machine is made under a new UUID, and destroyed.
	Reusable bool
	// Scheme and a machine's ID make its usual providerID, as in ovirt://ID.
	Scheme string
}

// Member is a machine as its infrastructure shows it.
type Member struct {
	ID    string
	Phase Phase
	// ReadAt is when the phase was read, if that may be long before the listing.
	ReadAt time.Time
	// Goal is the mark on the machine, where the infrastructure has a place for one.
	// Start is called until the machine is On and no longer marked Starting.
	Goal Goal
	// Shape has an empty Key if the machine is unlike those that the pool makes now.
	Shape providers.Shape
	// Maintenance takes a host out of its group. Nothing is done to it.
	Maintenance bool

	// ProviderID replaces the usual one.
	ProviderID string
	// NodeName and UUID, the SMBIOS one, also tie the machine to its Node.
	NodeName, UUID string

	// Once is given to Stop, for a command that must not be repeated. It writes the attempt
	// down, and reports true to one caller for each removal, across restarts and instances.
	Once func(context.Context) (bool, error)
}

// Phase is what a machine is doing.
type Phase int

const (
	// Unknown may be anything, running included.
	Unknown Phase = iota
	// Absent is not in the listing. Only the adapter gives this phase.
	Absent
	// Preparing is being cloned or is otherwise locked.
	Preparing
	// Off exists and is not running.
	Off
	// Changing is between Off and On, in either direction.
	Changing
	// On is running.
	On
)

// Goal is what a machine is heading for. The words are a stored format.
type Goal string

// The goals. A machine that has been Running is never started again: whoever stopped it had a reason.
const (
	Starting Goal = "starting"
	Running  Goal = "running"
	Stopping Goal = "stopping"
)

// Pace is how hard the infrastructure is driven. A zero field takes its default.
type Pace struct {
	// Parallelism bounds the steps under way, and the machines being made.
	Parallelism int      `yaml:"parallelism"`
	Timeouts    Timeouts `yaml:"timeouts"`
}

// Timeouts bound the phases of a machine's life.
type Timeouts struct {
	// Create and Start are how long a machine may take to be made, and then to be On, before it has failed.
	Create providers.Duration `yaml:"create"`
	Start  providers.Duration `yaml:"start"`
	// Shutdown is how long it may take to stop by itself before it is forced.
	Shutdown providers.Duration `yaml:"shutdown"`
}

// Validate implements the config file's check.
func (p *Pace) Validate() error {
	if p.Parallelism < 0 || p.Parallelism > 1000 {
		return errors.New("parallelism: must be from 1 to 1000")
	}
	return nil
}

func (p Pace) parallelism() int { return cmp.Or(p.Parallelism, 5) }

func (t Timeouts) create() time.Duration   { return cmp.Or(time.Duration(t.Create), 10*time.Minute) }
func (t Timeouts) start() time.Duration    { return cmp.Or(time.Duration(t.Start), 5*time.Minute) }
func (t Timeouts) shutdown() time.Duration { return cmp.Or(time.Duration(t.Shutdown), 3*time.Minute) }
