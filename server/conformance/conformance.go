// Package conformance is what every back end must do, checked over real gRPC against its simulator.
package conformance

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/outrigger-autoscaler/outrigger/server/groups"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

const (
	// SlowTime is how long a simulator takes to bring a machine up, and roughly to take one down.
	SlowTime = time.Minute
	// settleTime is enough for any change to be finished and seen.
	settleTime = 5 * time.Minute
)

// Spec is a group to set up, with Size running machines. Its name is its id, and has the form a/b.
type Spec struct {
	Name           string
	Min, Max, Size int
}

// Infrastructure is a simulator, as the suite drives and inspects it.
type Infrastructure interface {
	// Backend connects afresh, as a process that has just started does.
	Backend() groups.Backend
	// Machines lists the providerIDs of the group's machines that are up or coming up.
	Machines(group string) []string
	// SetOutage makes every call fail, as in an outage or under throttling.
	SetOutage(on bool)
}

// Setup makes a simulator that holds the groups. It is called inside a synctest bubble.
type Setup func(t *testing.T, specs ...Spec) Infrastructure

// The groups that every case starts with.
const (
	workers = "test/workers"
	empty   = "test/empty"
	fixed   = "test/fixed"
	five    = "test/five"
)

var specs = []Spec{{workers, 1, 3, 1}, {empty, 0, 4, 0}, {fixed, 2, 2, 2}, {five, 3, 6, 5}}

// Run runs the suite.
func Run(t *testing.T, setup Setup) {
	for name, check := range map[string]func(*testing.T, *servertest.Server, Infrastructure){
		"lists groups and their machines":                 listsGroups,
		"every group has a template and can grow":         templatesAndGrowth,
		"a fixed-size group is a group like any other":    fixedSize,
		"a Node's spelling does not make it unregistered": spellings,
		"a machine with no Node can be removed":           unregistered,
		"foreign nodes have no group":                     foreignNodes,
		"a slow machine does not slow the call":           slowMachines,
		"a repeated delete counts once":                   repeatedDelete,
		"concurrent deletes stop at the minimum":          concurrentDeletes,
		"concurrent increases stop at the maximum":        concurrentIncreases,
		"a decrease costs no machine":                     decrease,
		"bad requests change nothing":                     badRequests,
		"an outage serves the last good state":            outage,
		"no state is not an empty state":                  outageAtStart,
		"a restart loses nothing":                         restart,
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				infrastructure := setup(t, specs...)
				check(t, servertest.Serve(t, infrastructure.Backend()), infrastructure)
			})
		})
	}
}

func allMachines(infrastructure Infrastructure) map[string][]string {
	machines := map[string][]string{}
	for _, spec := range specs {
		machines[spec.Name] = infrastructure.Machines(spec.Name)
	}
	return machines
}
