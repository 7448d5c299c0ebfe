package rig_test

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/core/plan"
	"github.com/outrigger-autoscaler/outrigger/core/settings"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
	"github.com/outrigger-autoscaler/outrigger/rig"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

const (
	bootTime = 30 * time.Second
	// settle is long enough for machines to be ordered and boot, or for a few to be drained.
	settle = 2 * time.Minute
	// quickly cuts the waits before a removal to half a minute.
	quickly = "--scale-down-unneeded-time=30s --scale-down-delay-after-add=30s"
)

// world is a Rig under test. At its end, no machine may have been lost with a pod on it.
type world struct {
	*rig.Rig
	*assert.Assertions
	t    *testing.T
	logs *observer.ObservedLogs
	core rig.Core

	accounts int
}

func scenario(t *testing.T, play func(w *world)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		sink, logs := observer.New(zap.DebugLevel)
		w := &world{Rig: rig.New(time.Second, zap.New(sink)), Assertions: assert.New(t), t: t, logs: logs}
		defer func() {
			w.NoError(w.Close())
			for _, loss := range w.Losses() {
				w.Zero(len(loss.Pods), "pods on %s when it was destroyed", loss.Name)
			}
			if t.Failed() {
				for _, entry := range logs.Filter(func(e observer.LoggedEntry) bool { return e.LoggerName == "core" || e.Level > zap.InfoLevel }).All() {
					t.Log(entry.Time.Format("04:05"), entry.LoggerName, entry.Message, entry.ContextMap())
				}
			}
		}()
		play(w)
	})
}

// scenarios plays one for each case.
func scenarios[C any](t *testing.T, cases map[string]C, play func(*world, C)) {
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { scenario(t, func(w *world) { play(w, c) }) })
	}
}

// flags replaces the settings by those of a command line.
func (w *world) flags(lines ...string) {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags := settings.AddFlags(set)
	require.NoError(w.t, set.Parse(strings.Fields(strings.Join(lines, " "))))
	given, err := flags.Settings()
	require.NoError(w.t, err)
	w.Configure(func(s *settings.Settings) { *s = *given })
}

// start runs a core on a cluster whose Nodes have joined and whose pods the scheduler has seen.
func (w *world) start(flags ...string) {
	w.flags(flags...)
	w.pass(5 * time.Second)
	w.core = w.StartCore()
}

func (w *world) crash() {
	w.core.Kill()
	w.core = w.StartCore()
}

func (w *world) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) until(what string, done func() bool) {
	w.t.Helper()
	for began := time.Now(); !done(); w.pass(time.Second / 4) {
		require.Less(w.t, time.Since(began), 20*time.Minute, "waiting until "+what)
	}
}

// aws adds an account. Each group's Nodes are labelled pool=NAME, unless it has a pool already.
func (w *world) aws(groups ...awssim.Group) (rig.AWS, *rig.Server) {
	for i := range groups {
		g, tags := &groups[i], map[string]string{rig.LabelTag + "pool": groups[i].Name}
		maps.Copy(tags, g.Tags)
		g.Tags, g.BootTime = tags, cmp.Or(g.BootTime, bootTime)
	}
	account := rig.NewAWS(w.accounts, groups...)
	w.accounts++
	return account, w.Add("aws-"+groups[0].Name, account)
}

// zonal are the alike groups a, b and c, with these sizes.
func zonal(least, most int, sizes ...int) (groups []awssim.Group) {
	for i, size := range sizes {
		name := abc[i]
		groups = append(groups, awssim.Group{Name: name, Min: least, Max: most, Desired: size, Zones: []string{"us-east-1" + name}, Tags: map[string]string{rig.LabelTag + "pool": "web"}})
	}
	return groups
}

var abc = []string{"a", "b", "c"}

func (w *world) controlPlane() {
	for i := range 3 {
		w.Apply(kube.ControlPlane(fmt.Sprint("master-", i)))
	}
}

// peak follows a count, and gives its highest value since it was last asked.
func (w *world) peak(count func() int) func() int {
	var highest atomic.Int64
	w.EachStep(func() { highest.Store(max(highest.Load(), int64(count()))) })
	return func() int { return int(highest.Swap(0)) }
}

func (w *world) machineCount() int { return len(w.Machines()) }

func (w *world) nodes() []*corev1.Node { return kube.All[*corev1.Node](w.Cluster) }

func (w *world) node(name string) *corev1.Node { return kube.Get[*corev1.Node](w.Cluster, "", name) }

// marked are the Nodes that are tainted for deletion or cordoned.
func (w *world) marked() []*corev1.Node {
	return slices.DeleteFunc(w.nodes(), func(n *corev1.Node) bool { return !n.Spec.Unschedulable && !plan.HasDeletionTaint(n) })
}

// events are the messages with this reason about objects whose names begin so.
func (w *world) events(reason, about string) (messages []string) {
	all := kube.All[*corev1.Event](w.Cluster)
	slices.SortStableFunc(all, func(a, b *corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
	for _, event := range all {
		if event.Reason == reason && strings.HasPrefix(event.InvolvedObject.Name, about) {
			messages = append(messages, event.Message)
		}
	}
	return messages
}

// refusal is the latest reason that a pod of the app was given for staying pending.
func (w *world) refusal(app string) string {
	messages := append([]string{""}, w.events("NotTriggerScaleUp", app)...)
	return messages[len(messages)-1]
}

func (w *world) logged(text string) int { return w.logs.FilterMessageSnippet(text).Len() }

func (w *world) complaints() []observer.LoggedEntry {
	return w.logs.Filter(func(e observer.LoggedEntry) bool { return e.Level >= zap.WarnLevel }).All()
}

// variant is the name of the case.
func (w *world) variant() string { return path.Base(w.t.Name()) }
