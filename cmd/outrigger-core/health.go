package main

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"time"
)

// health answers the stock /health-check. A standby expects no loop, and so is healthy.
type health struct{ due atomic.Pointer[time.Time] }

func (h *health) expectLoop(within time.Duration) { h.due.Store(new(time.Now().Add(within))) }

func (h *health) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	if due := h.due.Load(); due != nil && time.Now().After(*due) {
		http.Error(w, fmt.Sprintf("Error: the loop is %s overdue", time.Since(*due).Round(time.Second)), http.StatusInternalServerError)
		return
	}
	_, _ = fmt.Fprint(w, "OK")
}
