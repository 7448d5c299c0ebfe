package faults

import (
	"maps"
	"math/bits"
	"slices"

	"pgregory.net/rapid"
)

// scenario is plain data, so that rapid can shrink it and a test can spell it out.
type scenario struct {
	Sites []string
	// Min is that of each site's first group, and MaxNodes the cluster's limit, if any.
	Min, MaxNodes int
	Moves         []move
}

// move is one thing that happens to one site, or to the cluster.
type move struct {
	Kind string
	// Site and Pick choose among whatever there is when the move is made.
	Site, Pick int
	// For is how many seconds a fault lasts, and Then how many pass before the next move.
	For, Then int
}

// evenly draws from 0 to n-1. rapid's own numbers favour the low end.
func evenly(t *rapid.T, n int) (drawn int) {
	for range bits.Len(uint(n)) + 3 {
		if drawn *= 2; rapid.Bool().Draw(t, "bit") {
			drawn++
		}
	}
	return drawn % n
}

func oneOf[T any](t *rapid.T, choices ...T) T { return choices[evenly(t, len(choices))] }

var scenarios = rapid.Custom(func(t *rapid.T) scenario {
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(moves)) {
		kinds = append(kinds, slices.Repeat([]string{kind}, moves[kind].weight)...)
	}
	oneMove := rapid.Custom(func(t *rapid.T) move {
		return move{Kind: oneOf(t, kinds...), Site: evenly(t, 4), Pick: evenly(t, 5040), For: oneOf(t, 2, 5, 5, 10, 10, 20, 20, 40, 40, 70, 100, 200), Then: oneOf(t, 0, 0, 0, 1, 1, 2, 3, 5, 8, 13, 21, 34)}
	})
	return scenario{
		Sites: rapid.Permutation(slices.Sorted(maps.Keys(sites))).Draw(t, "sites")[:oneOf(t, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 4)],
		Min:   evenly(t, 2), MaxNodes: oneOf(t, 0, 5, 6, 8),
		Moves: rapid.SliceOfN(oneMove, *leastMoves, 60).Draw(t, "moves"),
	}
})
