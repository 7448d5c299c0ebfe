package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"slices"
)

// shrinkRuntime suits Go's runtime to a server for AWS alone, whose work is tiny calls in
// series over a heap of a few megabytes. Waking a second thread is a third of each call's
// cost. The other back ends have thousands of handshakes or objects to share among threads.
func shrinkRuntime(settings *config) {
	if slices.ContainsFunc(settings.Backends, func(b backendConfig) bool { return b.AWS == nil }) {
		return
	}
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(35)
	}
}
