package groups

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// Moment is a time on the Manager's own clock. The zero Moment is before all others.
type Moment uint64

// Relist has every back end listed now, and waits a while for that. It is for a new watcher,
// who may have written through another instance, and must not be told of the time before.
func (m *Manager) Relist(ctx context.Context, patience time.Duration) (since Moment) {
	m.awaitWrites(ctx)
	if m.locker == nil || m.Snapshot().Err != nil {
		return 0
	}
	m.update(func() {
		since = Moment(m.tick())
		for _, b := range m.backends {
			b.relist = true
			b.rouse()
		}
	})
	for overdue := time.After(patience); ; {
		snapshot := m.Snapshot()
		if behind, _ := snapshot.Behind(since); behind == nil {
			return since
		}
		select {
		case <-snapshot.Superseded:
		case <-overdue:
			return since
		case <-ctx.Done():
			return since
		}
	}
}

// awaitWrites lets the changes of count that are under way, or in doubt, show. Their caller may be the watcher's last life.
func (m *Manager) awaitWrites(ctx context.Context) {
	var rereads sync.WaitGroup
	defer rereads.Wait()
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, view := range m.Snapshot().Views {
		if g := view.group; time.Now().Before(g.echo.DoubtUntil) || slices.ContainsFunc(g.queue, func(w *write) bool { return w.done != nil && !w.readsOnly }) {
			rereads.Go(func() { _ = m.Reread(ctx, g.id) }) // if it fails, the listing that follows will do
		}
	}
}

// readFrom is the start of the oldest read that is being served. A listing leaves out a group that is being written to.
func (b *backend) readFrom() uint64 {
	oldest := b.listedFrom
	for _, g := range b.groups {
		oldest = min(oldest, g.readFrom)
	}
	return oldest
}

// Behind names the back ends that have not been wholly read since a moment, and says why one of them is.
func (s *Snapshot) Behind(since Moment) (backends []string, why error) {
	for _, b := range s.Backends {
		if Moment(b.listedFrom) >= since || b.ListedAt.IsZero() {
			continue
		}
		backends, why = append(backends, b.Name), fmt.Errorf("back end %s has not been listed since this connection was made", b.Name)
		if b.Failure != nil {
			why = fmt.Errorf("%w: %s", why, b.Failure.Message)
		}
	}
	return backends, why
}
