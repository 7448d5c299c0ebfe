// Package faults plays random workloads and faults against the real core and servers. See docs/faults.md.
package faults

import (
	"flag"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"pgregory.net/rapid"
)

var (
	firstSeed  = flag.Int("seed", 1, "the first seed")
	seedCount  = flag.Int("seeds", 30, "how many seeds to play")
	shrink     = flag.Bool("shrink", false, "let rapid choose the seeds, by its own flags, and shrink a failure")
	leastMoves = flag.Int("moves", 20, "the fewest moves in a scenario")
)

func init() {
	klog.SetLogger(logr.Discard())
	debug.SetGCPercent(400)
}

func TestFaults(t *testing.T) {
	if *shrink {
		rapid.Check(t, func(t *rapid.T) {
			s := scenarios.Draw(t, "scenario")
			rapid.SyncTest(t, func(t *rapid.T) { play(t, s) })
		})
		return
	}
	var mu sync.Mutex
	total := tally{}
	t.Cleanup(func() {
		for _, what := range slices.Sorted(maps.Keys(total)) {
			t.Logf("%9d %s", total[what], what)
		}
	})
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			s := scenarios.Example(seed)
			synctest.Test(t, func(t *testing.T) {
				counts := play(t, s)
				mu.Lock()
				defer mu.Unlock()
				for what, count := range counts {
					total[what] += count
				}
			})
		})
	}
}
