package providers

import (
	"context"

	corev1 "k8s.io/api/core/v1"
)

// Cluster is what a back end needs of Kubernetes where there is no cloud controller.
type Cluster interface {
	Records
	// Nodes answers from memory. It fails if that may be out of date.
	// A Node that it has given is never altered: a changed one is a new value.
	Nodes() ([]*corev1.Node, error)
	// SetProviderID and DeleteNode act on that very Node, never on a later one of its name.
	SetProviderID(ctx context.Context, node *corev1.Node, providerID string) error
	DeleteNode(ctx context.Context, node *corev1.Node) error
}

// Records is storage that outlives the process.
type Records interface {
	// Load gives the zero Record for a key that was never saved.
	Load(ctx context.Context, key string) (Record, error)
	// Save fails with ErrConflict unless the Version is still that which Load gave.
	Save(ctx context.Context, key string, record Record) error
}

// Record is a stored text.
type Record struct{ Text, Version string }
