// Package plan is the planner: a function from a snapshot to a plan, with its reasons. It acts on nothing.
package plan

import (
	"math/rand/v2"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
	"github.com/outrigger-autoscaler/outrigger/core/observe"
	"github.com/outrigger-autoscaler/outrigger/core/remote"
	"github.com/outrigger-autoscaler/outrigger/core/settings"
)

// longestRest bounds how long a plan stands when nothing seems to have changed.
const longestRest = 5 * time.Minute

// GroupKey names a group among those of all providers.
type GroupKey struct{ Provider, ID string }

// Provider is a provider's name and its latest state.
type Provider struct {
	Name string
	*remote.State
}

// Trouble words the provider's Err, with its name once.
func (p Provider) Trouble() string {
	return "provider " + p.Name + ": " + strings.TrimPrefix(p.Err.Error(), "provider "+p.Name+" ")
}

// Input is all that a plan is made from.
type Input struct {
	Now       time.Time
	Settings  *settings.Settings
	Cluster   observe.Snapshot
	Providers []Provider
	// Owed is from the last plan, which may have been another process's.
	Owed Owed
	// Writing holds the groups that have a write under way, and the target that it will leave at most.
	Writing map[GroupKey]int
	// Leaving holds the removals under way, by Node.
	Leaving map[string]Removal
	Random  *rand.Rand
}

// Plan is what to do now, and why the rest is not done.
type Plan struct {
	Orders   []Order
	Cleanups []Cleanup
	Removals []Removal
	// CalledOff says, by Node, why a removal that is under way must not go on.
	CalledOff map[string]string
	// Restores are Nodes that still bear the taint of a removal that will not happen.
	Restores []*corev1.Node

	// Placements prove the orders: in this order the scheduler would accept each.
	Placements []Placement
	Refusals   []Refusal
	// Kept says, by Node, why one that is little used is not removed.
	Kept map[string]string
	// Backoffs are the groups that were found to have failed just now.
	Backoffs []Backoff
	Problems []string

	Groups []GroupSummary
	Names  Names
	Counts Counts
	// Pending counts the unschedulable pods, and Size the cluster with all that is on its way.
	Pending           int
	Size              Amount
	Healthy, Cooldown bool
	Owed              Owed
	// Recheck is when time alone may change the plan.
	Recheck time.Time
}

// Order raises a group's target.
type Order struct {
	Group         GroupKey
	From, To, Max int
	// Pods are those that it is for. There are none if it only brings the group to its minimum.
	Pods []*fit.Pod
}

// Placement is a pod on a Node that exists, is on its way or is ordered.
type Placement struct {
	Pod  *fit.Pod
	Node *fit.Node
}

// Cleanup gives up machines that never joined or, if it names none, lowers the target by the slots that were never filled.
type Cleanup struct {
	Group    GroupKey
	From, To int
	Victims  []remote.Victim
}

// Removal drains a Node and deletes its machine.
type Removal struct {
	Group  GroupKey
	Victim remote.Victim
	// Pods are those that were shown to fit elsewhere. Any other that must move calls the removal off.
	Pods    []*fit.Pod
	Unready bool
	// Together is for a group whose Nodes go all at once or not at all.
	Together bool
}

// Refusal explains pods that stay pending.
type Refusal struct {
	Pods []*fit.Pod
	// Reason says, for each group, why not.
	Reason string
}

// Backoff is a group that is not grown for a while.
type Backoff struct {
	Group   GroupKey
	Failure remote.Failure
	Until   time.Time
}

// GroupSummary is a group as the plan found it.
type GroupSummary struct {
	Key              GroupKey
	Min, Max, Target int
	Counts           Counts
	Healthy          bool
	Frozen           string
	// Backoff is nil unless the group is backed off.
	Backoff *Backoff
}

// Counts are of Nodes, and of machines that have none.
type Counts struct {
	Ready, Starting, Unready, Leaving, Unneeded int
	Unregistered, LongUnregistered              int
}

// planner is the state of one call to Make.
type planner struct {
	Input
	memory     *Memory
	simulation *fit.Simulation
	plan       *Plan

	groups []*group
	nodes  []*node
	// open are the Nodes that take pods, and those on their way. owners gives their groups.
	open   []*fit.Node
	owners map[*fit.Node]GroupKey
	// promised are the Nodes whose room pods are about to take.
	promised map[*fit.Node]bool
	// unbound pods are on no Node, or on one that is leaving.
	unbound []*fit.Pod
}

// Make plans for all groups in one pass, and brings the memory's timers up to date.
func Make(scheduler *fit.Scheduler, memory *Memory, input Input) *Plan {
	p := &planner{
		Input: input, memory: memory, simulation: scheduler.Simulate(input.Cluster.Pods, input.Cluster.Daemons),
		plan:   &Plan{Kept: map[string]string{}, Recheck: input.Now.Add(longestRest)},
		owners: map[*fit.Node]GroupKey{}, promised: map[*fit.Node]bool{},
	}
	p.takeCensus()
	p.checkBounds()
	p.cleanUp()
	p.populate()
	p.scaleUp()
	p.scaleDown()
	p.callOff()
	p.summarise()
	return p.plan
}

// elapsed reports whether a wait is over, and otherwise asks for a new plan when it will be.
func (p *planner) elapsed(since time.Time, wait time.Duration) bool {
	due := since.Add(wait)
	if due.After(p.Now) && due.Before(p.plan.Recheck) {
		p.plan.Recheck = due
	}
	return !due.After(p.Now)
}

func (p *planner) summarise() {
	p.plan.Owed = p.owed()
	for _, g := range p.groups {
		summary := GroupSummary{Key: g.key, Min: g.min, Max: g.max, Target: g.target, Counts: g.counts, Healthy: p.healthy(g.counts), Frozen: g.Frozen}
		if backoff, backedOff := p.backoff(g); backedOff {
			summary.Backoff = &backoff
		}
		p.plan.Groups = append(p.plan.Groups, summary)
	}
}
