package providers

import "context"

// Checker is a Provider that can look for trouble which a listing does not show.
type Checker interface {
	// Check changes nothing. It is called after a listing that succeeded.
	Check(ctx context.Context) []Finding
}

// Finding is trouble that `outrigger check` reports. One that is no Fault is only a warning.
type Finding struct {
	Fault   bool
	Message string
}
