package providers

import (
	"errors"
	"fmt"
)

// The kinds of error that a caller reacts to differently. Test with errors.Is.
var (
	// ErrInvalid is a request that is wrong in any state.
	ErrInvalid = errors.New("invalid")
	// ErrNotFound is a group that does not exist.
	ErrNotFound = errors.New("not found")
	// ErrRefused is a request that is out of bounds, or unsafe in the present state.
	ErrRefused = errors.New("refused")
	// ErrConflict is a group that changed under a write, which did nothing.
	ErrConflict = errors.New("conflict")
	// ErrDenied is a permission that our credentials lack.
	ErrDenied = errors.New("denied")
	// ErrUnavailable is a passing fault. A write that meets one may have taken effect.
	ErrUnavailable = errors.New("unavailable")
	// ErrForeign is a group that belongs, or may belong, to another cluster.
	ErrForeign = errors.New("foreign")
	// ErrUnsupported is an optional feature that is not configured.
	ErrUnsupported = errors.New("unsupported")
)

// Errorf formats an error of the given kind. The kind adds nothing to its text.
func Errorf(kind error, format string, args ...any) error {
	return &kindError{kind: kind, error: fmt.Errorf(format, args...)}
}

type kindError struct {
	error
	kind error
}

func (e *kindError) Unwrap() []error { return []error{e.kind, e.error} }
