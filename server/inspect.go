package server

import (
	"cmp"
	"context"
	"slices"

	pb "github.com/outrigger-autoscaler/outrigger/proto/outrigger/v1"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
)

// Inspect lists every back end once, serving nothing and changing nothing. It
// gives look their status while they are still connected.
func Inspect(ctx context.Context, options Options, look func(*pb.StatusResponse)) error {
	ctx, cancel := context.WithCancel(ctx)
	options.DryRun = true
	manager, run := newManager(options, newMetrics())
	ended := make(chan error, 1)
	go func() { ended <- run(ctx) }()
	for {
		snapshot := manager.Snapshot()
		if !slices.ContainsFunc(snapshot.Backends, func(b groups.BackendView) bool { return b.ListedAt.IsZero() && b.Failure == nil }) {
			look(statusOf(snapshot, snapshot.Views))
			cancel()
			return <-ended
		}
		select {
		case <-snapshot.Superseded:
		case err := <-ended:
			defer cancel()
			return cmp.Or(err, ctx.Err())
		}
	}
}
