package core

import (
	"context"
	"slices"
	"time"

	"github.com/outrigger-autoscaler/outrigger/core/plan"
	"github.com/outrigger-autoscaler/outrigger/core/settings"
)

// gatherTime lets the pods of one workload, which come in a burst, share a plan.
const gatherTime = 250 * time.Millisecond

// basis is what a plan was made from, in a form that is cheap to compare.
type basis struct {
	settings  *settings.Settings
	changes   uint64
	providers []plan.Provider
}

func (l *loop) rouse() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// run plans at each scan interval, and sooner for a pending pod or a provider's news.
func (l *loop) run(ctx context.Context) {
	for ctx.Err() == nil {
		began := time.Now()
		var took time.Duration
		if err := l.cluster.Err(); err != nil {
			// This counts as no loop, so that the health check and the alert on inactivity notice.
			l.reporter.Stalled(l.Settings(), err)
		} else {
			took = l.once(ctx)
			l.reporter.Looped(time.Since(began))
			if l.Looped != nil {
				l.Looped()
			}
		}
		// Under a stream of news, planning still takes no more than a fifth of the time.
		l.rest(ctx, l.Settings().ScanInterval, max(gatherTime, 4*took))
	}
}

func (l *loop) rest(ctx context.Context, longest, afterNews time.Duration) {
	scan := time.After(longest)
	var soon <-chan time.Time
	for {
		select {
		case apply := <-l.results:
			apply()
			l.basis = basis{}
		case <-l.wake:
		case <-ctx.Done():
			return
		case <-scan:
			return
		case <-soon:
			return
		}
		if soon == nil {
			soon = time.After(afterNews)
		}
	}
}

// once returns the time spent on planning, which is none while nothing has changed.
func (l *loop) once(ctx context.Context) time.Duration {
	now := basis{settings: l.Settings(), changes: l.cluster.Changes()}
	for _, provider := range l.Providers {
		now.providers = append(now.providers, plan.Provider{Name: provider.Name(), State: provider.State()})
	}
	if now.settings == l.basis.settings && now.changes == l.basis.changes && slices.Equal(now.providers, l.basis.providers) && time.Now().Before(l.plan.Recheck) {
		l.reporter.Plan(now.settings, now.providers, l.plan)
		return 0
	}
	owed, loadErr := l.targets.load(ctx, l.Client, now.settings.Namespace)
	began, snapshot := time.Now(), l.cluster.Snapshot()
	l.plan = plan.Make(l.cluster.Scheduler, &l.memory, plan.Input{
		Now: began, Settings: now.settings, Cluster: snapshot, Providers: now.providers,
		Owed: owed, Writing: l.writing, Leaving: l.leaving, Random: l.random,
	})
	took := time.Since(began)
	l.basis = now
	if !now.settings.DryRun {
		l.act(ctx, now.settings, snapshot.Nodes, loadErr)
	}
	l.reporter.Plan(now.settings, now.providers, l.plan)
	return took
}
