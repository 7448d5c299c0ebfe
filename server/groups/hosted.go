package groups

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// Observer is told what metrics need. Its methods must not wait.
type Observer interface {
	Operated(backend, operation string, took time.Duration, err error)
	Provisioned(backend, group string, took time.Duration)
	Failed(backend, group string)
}

// hosted is one connection to a back end. An edit of the config replaces it, and keeps the back end's groups.
type hosted struct {
	providers.Provider
	backend  string
	observer Observer
	// users are its poller and the turns that began with it. They join under Manager.mu.
	users       sync.WaitGroup
	stopPolling context.CancelFunc
}

// call times an operation, and keeps a back end's panic from ending the others.
func (h *hosted) call(operation string, call func() error) (err error) {
	defer func(started time.Time) {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
		h.observer.Operated(h.backend, operation, time.Since(started), err)
	}(time.Now())
	return call()
}

func (h *hosted) read(ctx context.Context, only ...string) (read []providers.Group, err error) {
	operation := "read"
	if len(only) == 0 {
		operation = "list"
	}
	err = h.call(operation, func() (err error) {
		read, err = h.Groups(ctx, only...)
		return err
	})
	return read, err
}
