package faults

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
)

// These take the moves as they are now.
func TestSeedsThatFoundFaults(t *testing.T) {
	for name, seed := range map[string]int{
		"a doubt is settled while the server keeps its group back":        9333,
		"the watch of Nodes recovers before that of volumes":              4026,
		"an attempt to set the count lands after its retry":               7598,
		"a host that is off has a Node, and a VM never joins":             10885,
		"a VM that was given up joins a group above its maximum":          5412,
		"a kept host goes on shutting down; a standby has an old reading": 6522,
	} {
		t.Run(name, func(t *testing.T) {
			s := scenarios.Example(seed)
			synctest.Test(t, func(t *testing.T) { play(t, s) })
		})
	}
}

// Other faults that seeds have found are spelled out, so that they outlive a change to the moves.
func TestRegressions(t *testing.T) {
	const none, one, seven = 0, 2, 6 // picks of large pods
	cutShort := []move{
		{Kind: "large pods", Pick: one, Then: 30},
		{Kind: "core's write to a server"},
		{Kind: "large pods", Pick: none, Then: 40},
		{Kind: "connection cut", For: 100},
	}
	// givenUp has a Machine made, and removed for not coming up while the controllers are behind.
	const allBehind, setsBehind = 1, 6
	givenUp := func(then ...move) []move {
		return append([]move{
			{Kind: "large pods", Pick: one, Then: 2},
			{Kind: "site misbehaves", Pick: allBehind, For: 200, Then: 5},
			{Kind: "large pods", Pick: none, Then: 150},
		}, then...)
	}
	joinsLate := func(slowShutdown move) []move {
		slowShutdown.For, slowShutdown.Then = 400, 300
		return []move{{Kind: "nothing joins", For: 75}, {Kind: "large pods", Pick: one, Then: 30}, slowShutdown}
	}
	for name, s := range map[string]scenario{
		"a Machine that was given up joins, and the count has risen again": {Sites: []string{"machinesets"}, Moves: givenUp(
			move{Kind: "large pods", Pick: one, Then: 20},
			move{Kind: "server dies", For: 150, Then: 150},
		)},
		"a Machine that was given up joins before its controller takes it": {Sites: []string{"machinesets"}, Moves: givenUp(
			move{Kind: "site misbehaves", Pick: setsBehind, For: 150},
			move{Kind: "pause", For: 150},
			move{Kind: "small pods", Pick: 3, Then: 150},
		)},
		"a host loses power while its Node is tainted": {Sites: []string{"rack"}, Moves: append(cutShort, move{Kind: "core dies"}, move{Kind: "someone destroys a machine", Then: 100})},
		"a taint cannot be lifted for a while":         {Sites: []string{"aws"}, Moves: append(cutShort, move{Kind: "small pods", Then: 100})},
		"a host joins after it was given up":           {Sites: []string{"rack"}, Moves: joinsLate(move{Kind: "site misbehaves", Pick: 3})},
		"a VM joins after it was given up":             {Sites: []string{"ovirt"}, Moves: joinsLate(move{Kind: "server's write to its site", Pick: 2})},
		"the other instance has not seen an order": {Sites: []string{"aws"}, MaxNodes: 5, Moves: []move{
			{Kind: "other instance", Then: 3},
			{Kind: "core's write to a server", Pick: 1},
			{Kind: "large pods", Pick: seven, Then: 4},
			{Kind: "other instance", Pick: 1},
		}},
		"the other instance cannot read while the first holds the Lease": {Sites: []string{"aws"}, MaxNodes: 5, Moves: []move{
			{Kind: "other instance", Then: 3},
			{Kind: "site misbehaves", Pick: 1, For: 200},
			{Kind: "server's write to the cluster", Pick: 11},
			{Kind: "large pods", Pick: seven, Then: 60},
		}},
		"the core restarts while its order is under way": {Sites: []string{"aws"}, MaxNodes: 5, Moves: []move{
			{Kind: "server's write to its site", Pick: 2},
			{Kind: "large pods", Pick: seven, Then: 2},
			{Kind: "pause", For: 40},
			{Kind: "core dies"},
		}},
		"a volume is bound while the core's watches stall": {Sites: []string{"aws"}, Moves: []move{
			{Kind: "large pods", Pick: one, Then: 30},
			{Kind: "large pods", Pick: none, Then: 12},
			{Kind: "watches stall", For: 100},
			{Kind: "local volume", Then: 100},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) { assert.Less(t, play(t, s)[failedRestores], 5) })
		})
	}
}
