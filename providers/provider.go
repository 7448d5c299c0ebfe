// Package providers is the contract between the server and a back end.
//
// A back end translates: it reads its infrastructure and carries out writes
// that the server has already checked. Bounds, locks, snapshots, identity and
// template nodes are the server's.
package providers

import (
	"context"

	corev1 "k8s.io/api/core/v1"
)

// Provider is infrastructure that owns a desired count of machines per group.
//
// The server calls the writing methods one at a time for each group, straight
// after reading it. Calls for different groups, and reads, run concurrently.
// One that is an io.Closer is closed after its last call.
type Provider interface {
	// Groups reads the named groups, or all when none is named. It changes
	// nothing. A broken group carries its own Err; one that is gone is left out.
	Groups(ctx context.Context, only ...string) ([]Group, error)

	// Resize sets the count. Lowering it gives up unfilled slots and must cost
	// no running machine, even if a launch races with it. ErrConflict means
	// that the group was found to have changed, and the count was left alone.
	Resize(ctx context.Context, group string, from, to int) error

	// Remove begins to destroy these machines, and lowers the count with them.
	Remove(ctx context.Context, group string, machines []string) error

	// Settle takes one short, repeatable step to finish what a write left
	// behind, this process's or another's. It is called while Group.Unsettled.
	Settle(ctx context.Context, group string) error
}

// Watcher is a Provider that is told of changes, and whose Groups costs its infrastructure nothing.
type Watcher interface {
	// Changed delivers a value whenever Groups may have something new to say.
	Changed() <-chan struct{}
}

// Group is one reading of a set of like machines.
type Group struct {
	Name             string
	Min, Max, Target int
	// Machines that are not Deleting fill the target; the rest of it is unfilled slots.
	Machines []Machine
	// Failure says why the unfilled slots are not being filled.
	Failure *Failure

	// Shapes are the kinds of machine that the group may get next.
	Shapes []Shape
	// Labels are those that the infrastructure gives every Node of the group.
	Labels   map[string]string
	Declared Declared

	// Err freezes the group. If it is ErrUnavailable the last good reading is
	// served for a while first; if it is ErrForeign the group is not offered at all.
	Err error
	// NoGrowth and NoShrink say why the group may not gain or lose machines.
	NoGrowth, NoShrink error
	// Warnings are shown to the operator and restrict nothing.
	Warnings []string
	// Unsettled asks for calls to Settle.
	Unsettled bool
	// Working asks to be read often, because the next step waits for what a read shows.
	Working bool
}

// Unfilled counts the slots of the target that have no machine.
func (g *Group) Unfilled() int {
	unfilled := g.Target
	for i := range g.Machines {
		if g.Machines[i].State != Deleting {
			unfilled--
		}
	}
	return max(unfilled, 0)
}

// Machine is one member of a group.
type Machine struct {
	// ID is the name that Remove takes.
	ID string
	// ProviderID is the usual spelling of its Node's spec.providerID.
	ProviderID string
	// NodeName is its Node, where the back end knows that for certain.
	NodeName string
	State    State
	// Shape is the Key of the group's shape that this machine has, if any.
	Shape string
	// Failure says why a Creating machine will not come up.
	Failure *Failure
}

// State is where a machine is in its life.
type State int

// The states, numbered as both wire protocols number them.
const (
	Running State = iota + 1
	Creating
	Deleting
)

// Failure is the infrastructure's reason for not delivering a machine.
type Failure struct {
	Code, Message string
	OutOfCapacity bool
}

func (f *Failure) Error() string { return f.Code + ": " + f.Message }

// Shape is a machine size as the infrastructure states it, before any overhead.
type Shape struct {
	// Key is equal for machines whose Nodes should report equal figures.
	Key      string
	Capacity corev1.ResourceList
	// Reported is what a Node of this shape last said of itself, if the back end remembers.
	Reported Reported
}

// GPUs is how an infrastructure's Nodes say which accelerator they have.
type GPUs struct {
	Label string
	Types []string
}
