package providers

import "context"

// Checker is a Provider that can look for trouble which a listing does not show.
type Checker interface {
	// Check changes nothing. It is called after a listing that succeeded.
	Check(ctx context.Context) []Finding
}

// Prober is a Provider whose listings do not wait for machines that are slow to answer.
type Prober interface {
	// Probe returns once each has answered or failed, so that the next listing is whole.
	Probe(ctx context.Context)
}

// Finding is trouble that `outrigger check` reports. One that is no Fault is only a warning.
type Finding struct {
	Fault   bool
	Message string
}
