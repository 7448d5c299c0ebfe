// Package pause is a sleep that a context can end.
package pause

import (
	"context"
	"time"
)

// For reports whether ctx is still alive after the wait.
func For(ctx context.Context, duration time.Duration) bool {
	if duration > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(duration):
		}
	}
	return ctx.Err() == nil
}
