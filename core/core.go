// Package core is the scaling loop: it observes, plans and acts, over several providers at once.
package core

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"github.com/outrigger-autoscaler/outrigger/core/observe"
	"github.com/outrigger-autoscaler/outrigger/core/plan"
	"github.com/outrigger-autoscaler/outrigger/core/remote"
	"github.com/outrigger-autoscaler/outrigger/core/report"
	"github.com/outrigger-autoscaler/outrigger/core/settings"
)

// startGrace is how long the first plan waits for providers that have not answered yet.
const startGrace = 5 * time.Second

// Options say what the core works on.
type Options struct {
	Client kubernetes.Interface
	// EventClient keeps a flood of events from using up Client's rate limit.
	EventClient kubernetes.Interface
	Providers   []remote.Provider
	// Settings gives the settings in force: the same pointer until they change.
	Settings func() *settings.Settings
	Log      *zap.Logger
	// Metrics and Looped, which is called after each loop that could see the cluster, may be nil.
	Metrics prometheus.Registerer
	Looped  func()
}

// Run scales the cluster until ctx ends. It runs the providers' clients too.
func Run(ctx context.Context, options Options) error {
	ctx, cancel := context.WithCancel(ctx)
	l := &loop{
		Options: options, wake: make(chan struct{}, 1), results: make(chan func()),
		writing: map[plan.GroupKey]int{}, leaving: map[string]plan.Removal{}, restoring: map[string]bool{},
		callOff: map[string]context.CancelCauseFunc{}, random: rand.New(rand.NewPCG(rand.Uint64(), 0)),
	}
	defer l.tasks.Wait()
	defer cancel()
	for _, provider := range l.Providers {
		l.tasks.Go(func() { provider.Run(ctx, l.rouse) })
	}
	l.reporter = report.New(l.EventClient, l.Metrics, l.Log)
	l.tasks.Go(func() { l.reporter.Run(ctx) })
	var err error
	if l.cluster, err = observe.Start(ctx, l.Client, l.Settings().Namespace, l.rouse); ctx.Err() != nil {
		return nil
	} else if err != nil {
		return err
	}
	l.tasks.Go(func() {
		<-ctx.Done()
		l.cluster.Stop()
	})
	// Otherwise whichever provider answers first would get the pods that are meant for another.
	_ = wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, startGrace, true, func(context.Context) (bool, error) {
		return !slices.ContainsFunc(l.Providers, func(p remote.Provider) bool { return !p.State().Known }), nil
	})
	l.Log.Info("scaling", zap.Int("providers", len(l.Providers)), zap.Bool("dryRun", l.Settings().DryRun))
	l.run(ctx)
	return nil
}

// loop is owned by one goroutine. Slow work runs in tasks, which hand their outcome back through results.
type loop struct {
	Options
	cluster  *observe.Cluster
	reporter *report.Reporter
	random   *rand.Rand
	tasks    sync.WaitGroup
	wake     chan struct{}
	results  chan func()

	memory    plan.Memory
	targets   targets
	writing   map[plan.GroupKey]int
	leaving   map[string]plan.Removal
	restoring map[string]bool
	// callOff ends the drain of a leaving Node. Each of drained waits to be closed by the next plan.
	callOff map[string]context.CancelCauseFunc
	drained []chan struct{}

	// plan stands for as long as its basis does.
	plan  *plan.Plan
	basis basis
}
