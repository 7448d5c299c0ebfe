// Package remote is the core's view of a provider, which it knows only over gRPC.
package remote

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"

	stockpb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
)

// Provider is one provider server. When a write returns, State shows what it
// did; where that cannot be known, the group is Frozen until it can.
type Provider interface {
	// Name is its address, which stays the same across restarts.
	Name() string
	// Run follows the provider until ctx ends, and calls changed after each new State.
	Run(ctx context.Context, changed func())
	// State never waits. It is the same pointer until something that the core uses has changed.
	State() *State

	// Resize fails with ErrChanged if the target is no longer from. Lowering gives up unfilled slots only.
	Resize(ctx context.Context, group string, from, to int) error
	// Delete removes the machines and lowers the target with them.
	Delete(ctx context.Context, group string, victims []Victim) error
}

// ErrChanged is a write that did nothing, because it was planned on a state that is out of date.
var ErrChanged = errors.New("the group has changed")

// State is all that a provider last said. It never changes.
type State struct {
	// Known is false until the provider has answered once.
	Known bool
	// Err is set while it cannot be reached, or has not listed all its groups.
	Err      error
	GPULabel string
	// Groups are by id. They stay, Frozen, while the provider cannot be reached.
	Groups []*Group
}

// Group is a set of like machines. It is the same pointer for as long as it is unchanged.
type Group struct {
	ID               string
	Min, Max, Target int
	// EnforceMin asks for the group to be grown to its minimum, with or without pending pods.
	EnforceMin bool
	// Doubt is how much higher the target may be, after a write whose outcome is unknown.
	Doubt    int
	Machines []Machine
	// Template is nil if the provider gives none.
	Template     *corev1.Node
	Options      Options
	PricePerHour *float64
	// Frozen says why nothing may be done to the group.
	Frozen string
}

// Options override the core's defaults where they are not nil.
type Options struct {
	UtilizationThreshold, GPUUtilizationThreshold *float64
	UnneededTime, UnreadyTime, ProvisionTime      *time.Duration
	ZeroOrMax, IgnoreDaemonSetsUtilization        *bool
}

// Machine is a member of a group, or an unfilled slot.
type Machine struct {
	ProviderID string
	// NodeName is its Node, if the provider knows of one.
	NodeName string
	Deleting bool
	// Placeholder is a slot that the provider knows to have no machine behind it.
	Placeholder bool
	// Failure says why it will not come up.
	Failure *Failure
}

// Failure is the infrastructure's reason for not delivering a machine.
type Failure struct {
	Code, Message string
}

// Victim is a machine to delete.
type Victim struct {
	ProviderID string
	// Node is its drained Node. Without one, Reason is Unregistered or CreateError.
	Node   *corev1.Node
	Reason string
}

// The stock protocol's reasons for deleting a machine that has no Node.
const (
	Unregistered = stockpb.Unregistered
	CreateError  = stockpb.CreateError
)
