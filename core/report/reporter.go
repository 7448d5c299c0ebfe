// Package report explains the core: in logs, events, metrics and the stock status ConfigMap.
package report

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/outrigger-autoscaler/outrigger/core/plan"
	"github.com/outrigger-autoscaler/outrigger/core/settings"
)

// Reporter never makes its caller wait. But for Evicted, its methods are for the loop's goroutine.
type Reporter struct {
	client  kubernetes.Interface
	log     *zap.Logger
	metrics *metrics
	events  *events
	status  status

	settings *settings.Settings
	last     *plan.Plan
	names    plan.Names
	// said holds the lines logged for the last plan, which the next does not repeat.
	said   map[string]bool
	stalls rate.Sometimes
}

// New makes a Reporter, which writes to the cluster while it is Run. The registry may be nil.
func New(client kubernetes.Interface, registry prometheus.Registerer, log *zap.Logger) *Reporter {
	return &Reporter{
		client: client, log: log, metrics: newMetrics(registry), events: newEvents(),
		status: status{next: make(chan *corev1.ConfigMap, 1)}, stalls: rate.Sometimes{Interval: time.Minute},
	}
}

// Run writes events and status until ctx ends.
func (r *Reporter) Run(ctx context.Context) {
	var events sync.WaitGroup
	defer events.Wait()
	events.Go(func() { r.events.run(ctx, r.client, r.log) })
	r.status.run(ctx, r.client, r.log)
}

// Plan reports the plan that stands, in every loop.
func (r *Reporter) Plan(given *settings.Settings, providers []plan.Provider, p *plan.Plan) {
	problems := problemsOf(given, providers, p)
	if r.settings = given; p != r.last {
		r.last, r.names = p, p.Names
		r.metrics.observe(given, p)
		r.logPlan(p, problems)
		for _, backoff := range p.Backoffs {
			r.BackedOff(backoff)
		}
		if !given.DryRun {
			r.events.refuse(p.Refusals)
		}
	}
	r.status.update(given, p, problems)
}

// Stalled reports why no plan can be made. The status keeps the figures of the last one.
func (r *Reporter) Stalled(given *settings.Settings, cause error) {
	r.stalls.Do(func() { r.log.Warn("doing nothing", zap.Error(cause)) })
	r.status.update(given, r.last, []string{"nothing is scaled while " + cause.Error()})
}

func problemsOf(given *settings.Settings, providers []plan.Provider, p *plan.Plan) []string {
	problems := slices.Clone(p.Problems)
	if given.Problem != "" {
		problems = append(problems, given.Problem)
	}
	if !p.Healthy {
		problems = append(problems, "too many Nodes are unready, so none is removed")
	}
	down := map[string]bool{}
	for _, provider := range providers {
		if down[provider.Name] = provider.Err != nil; provider.Err != nil {
			problems = append(problems, provider.Trouble())
		}
	}
	for _, g := range p.Groups {
		if g.Frozen != "" && !down[g.Key.Provider] {
			problems = append(problems, fmt.Sprintf("group %s is frozen: %s", p.Names.Of(g.Key), g.Frozen))
		}
	}
	return problems
}

func (r *Reporter) logPlan(p *plan.Plan, problems []string) {
	said := map[string]bool{}
	say := func(log func(string, ...zap.Field), format string, args ...any) {
		line := fmt.Sprintf(format, args...)
		if !r.said[line] && !said[line] {
			log(line)
		}
		said[line] = true
	}
	for _, problem := range problems {
		say(r.log.Warn, "%s", problem)
	}
	for _, refusal := range p.Refusals {
		say(r.log.Info, "pods such as %s/%s stay pending: %s", refusal.Pods[0].Namespace, refusal.Pods[0].Name, refusal.Reason)
	}
	if r.settings.DryRun || r.log.Core().Enabled(zap.DebugLevel) {
		for name, reason := range p.Kept {
			say(r.log.Info, "Node %s is kept: %s", name, reason)
		}
	}
	if r.settings.DryRun {
		for _, order := range p.Orders {
			say(r.log.Info, "dry run: would grow %s from %d to %d, for %d pods", p.Names.Of(order.Group), order.From, order.To, len(order.Pods))
		}
		for _, cleanup := range p.Cleanups {
			say(r.log.Info, "dry run: would give up %d machines of %s that never joined", cleanup.From-cleanup.To, p.Names.Of(cleanup.Group))
		}
		for _, removal := range p.Removals {
			say(r.log.Info, "dry run: would remove Node %s of %s, moving %d pods", removal.Victim.Node.Name, p.Names.Of(removal.Group), len(removal.Pods))
		}
	}
	r.said = said
}

// Looped records a loop.
func (r *Reporter) Looped(took time.Duration) { r.metrics.looped(took) }
