package faults

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/core/settings"
	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/rig"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

const (
	bootTime      = 8 * time.Second
	provisionTime = time.Minute
	// shortWait stands for each of the core's waits that is minutes by default.
	shortWait = 15 * time.Second
)

// tally counts what happened, to show that the seeds were not idle.
type tally map[string]int

const failedRestores = "failed tries to lift a taint"

// world is one scenario being played. One goroutine makes the moves and the checks, while all others are at rest.
type world struct {
	*rig.Rig
	t      require.TestingT
	log    *zap.Logger
	core   rig.Core
	sites  []*site
	groups []*group
	// coreCluster and coreCalls are the core's ways to the cluster and to the servers.
	coreCluster, coreCalls wire

	// faults are those under way, and calmSince is when the last one ended.
	faults    []fault
	calmSince time.Time
	noJoins   bool

	nodeLimit, coreLimit bound
	// sabotaged are the machines that someone else destroyed, true until the loss is seen, and pinned those that must stay.
	sabotaged, pinned map[string]bool
	lossesSeen        int

	// mu guards what the processes touch: this, the wires, and each group's requests.
	mu    sync.Mutex
	tally tally
	// givenUp counts the requests to delete a machine for having no Node, and joinedLate says when one got a Node after all.
	givenUp    map[string]int
	joinedLate map[string]time.Time
	// deletedInUse is a Machine that a server itself deleted while pods were on it.
	deletedInUse string
}

type fault struct {
	ends time.Time
	end  func()
}

func play(t require.TestingT, s scenario) tally {
	sink, logs := observer.New(zap.InfoLevel)
	w := &world{t: t, log: zap.New(sink), sabotaged: map[string]bool{}, pinned: map[string]bool{}, tally: tally{}, givenUp: map[string]int{}, joinedLate: map[string]time.Time{}}
	w.Rig = rig.New(1000*time.Hour, w.log) // pass takes the turns
	passed := false
	defer func() {
		err := w.Close()
		for _, site := range w.sites {
			site.close()
		}
		if !passed {
			var story strings.Builder
			entries := logs.Filter(func(e observer.LoggedEntry) bool { return !strings.HasSuffix(e.LoggerName, "audit") }).All()
			for _, entry := range entries[:min(len(entries), 600)] {
				fmt.Fprintln(&story, entry.Time.Format("15:04:05.000"), entry.LoggerName, entry.Message, entry.ContextMap())
			}
			t.Errorf("%+v\n%s", s, &story)
		}
		if err != nil {
			// A server gives up by itself only if it is cut off from the cluster as it starts. It is then started again.
			for line := range strings.Lines(err.Error()) {
				require.Contains(t, line, "the cluster's Nodes could not be listed within")
			}
		}
	}()
	w.begin(s)
	for _, m := range s.Moves {
		w.make(m)
		w.pass(m.Then)
	}
	w.pass(20)
	w.heal()
	w.awaitRest()
	passed, w.tally[failedRestores] = true, logs.FilterMessageSnippet("cannot lift the taint").Len()
	return w.tally
}

func (w *world) begin(s scenario) {
	w.Configure(func(s *settings.Settings) {
		s.Group.UnneededTime, s.Group.UnreadyTime, s.Group.ProvisionTime, s.MaxNodeStartupTime = shortWait, 2*shortWait, provisionTime, provisionTime
		s.WriteStatusConfigMap = false
		s.ScaleUp.InitialBackoff, s.ScaleUp.MaxBackoff = shortWait, 2*shortWait
		s.ScaleDown.DelayAfterAdd, s.ScaleDown.DelayAfterFailure, s.ScaleDown.MaxDrainParallelism = shortWait, shortWait, 2
	})
	w.Apply(kube.ControlPlane("master"))
	w.OnJoin(func(machine rig.Machine, node *corev1.Node) bool {
		node.Labels["pool"] = machine.Group
		if w.noJoins || machine.Name == squatter {
			return false
		}
		w.joined(w.group(machine.Group), node)
		return true
	})
	for _, name := range s.Sites {
		site := sites[name](w, s.Min)
		w.sites, w.groups = append(w.sites, site), append(w.groups, site.groups...)
		site.config.Polling.Busy = providers.Duration(2 * time.Second) // polls are much of what a seed costs
		site.server = w.AddWith(name, site, site.config)
		w.wireServer(site)
	}
	w.Step()
	for _, g := range w.groups {
		g.size, g.max = g.measure(w), bound{groupMax, groupMax}
	}
	w.limit(s.MaxNodes, 0)
	w.startCore()
}

func (w *world) startCore() {
	w.alter(func() { w.core = w.StartCore(w.carryCall) })
	w.core.Intercept(w.clusterWire(&w.coreCluster, w.core.Process))
}

func (w *world) startServer(s *site) {
	s.server.Start()
	w.wireServer(s)
}

func (w *world) wireServer(s *site) {
	instances := s.server.Instances()
	process := instances[len(instances)-1].Process
	process.Intercept(w.clusterWire(&s.cluster, process))
	process.Meddle(w.siteWire(&s.calls, process))
}

// pass lets seconds go by, and checks the invariants after each.
func (w *world) pass(seconds int) {
	for range seconds {
		time.Sleep(time.Second)
		synctest.Wait()
		w.Step()
		w.evictFromDeadNodes()
		synctest.Wait()
		w.check()
		w.endFaults(time.Now())
		w.restartTheDead()
		w.count("seconds")
	}
}

// evictFromDeadNodes stands in for the node lifecycle controller.
func (w *world) evictFromDeadNodes() {
	for _, node := range w.nodes() {
		if !providers.Ready(node) {
			for _, pod := range w.PodsOn(node.Name) {
				w.Remove(pod)
			}
		}
	}
}

// during makes a fault last for the move's time.
func (w *world) during(m move, set func(on bool)) {
	set(true)
	w.faults = append(w.faults, fault{time.Now().Add(time.Duration(m.For) * time.Second), func() { set(false) }})
}

func (w *world) endFaults(upTo time.Time) {
	w.faults = slices.DeleteFunc(w.faults, func(f fault) bool {
		if w.calmSince = time.Now(); f.ends.After(upTo) {
			return false
		}
		f.end()
		return true
	})
}

func (w *world) restartTheDead() {
	if w.core.Dead() {
		w.startCore()
	}
	for _, s := range w.sites {
		if instances := s.server.Instances(); len(instances) == 0 && !s.keptDown {
			w.startServer(s)
		} else if len(instances) > 0 && s.server.Current().Dead() {
			s.server.Route(instances[0])
		}
	}
}

func (w *world) group(name string) *group {
	return w.groups[slices.IndexFunc(w.groups, func(g *group) bool { return g.name == name })]
}

func (w *world) nodes() []*corev1.Node { return kube.All[*corev1.Node](w.Cluster) }

func (w *world) count(what string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tally[what]++
}

func (w *world) say(format string, args ...any) {
	w.log.Named("TEST").Info(fmt.Sprintf(format, args...))
}
