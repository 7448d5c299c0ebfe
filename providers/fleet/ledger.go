package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// ledger keeps one pool's book. Every write is of the whole book, so the changes that come during one share the next.
type ledger struct {
	records providers.Records
	key     string
	// turn keeps this process's own batches from conflicting with each other.
	turn chan struct{}

	// mu guards open, and every batch's edits. It is held while they are applied, and never across a call.
	mu   sync.Mutex
	open *batch
}

// batch is the edits that share a write. It lasts while any of their callers waits.
type batch struct {
	edits  []*edit
	cancel context.CancelCauseFunc
	done   chan struct{}
	err    error
}

type edit struct {
	change func(*book) error
	err    error
}

func newLedger(records providers.Records, key string) *ledger {
	return &ledger{records: records, key: key, turn: make(chan struct{}, 1)}
}

func (l *ledger) load(ctx context.Context) (*book, providers.Record, error) {
	record, err := l.records.Load(ctx, l.key)
	if err != nil {
		return nil, record, err
	}
	b := parseBook(record.Text)
	if b == nil {
		return nil, record, fmt.Errorf("the cluster's record of %s cannot be read; restore or delete it", l.key)
	}
	return b, record, nil
}

// update applies a change to the latest book, and returns nil only once that is stored.
// The change may be called several times, but never after the return. One that fails leaves no trace.
func (l *ledger) update(ctx context.Context, change func(*book) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	own := &edit{change: change}
	shared := l.join(ctx, own)
	select {
	case <-shared.done:
	case <-ctx.Done():
		if last := l.leave(shared, own, ctx.Err()); !last {
			return providers.Errorf(providers.ErrUnavailable, "writing the cluster's record of %s: %w", l.key, ctx.Err())
		}
		<-shared.done
	}
	return cmp.Or(own.err, shared.err)
}

func (l *ledger) join(ctx context.Context, own *edit) *batch {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open == nil {
		// One caller's giving up must not cost the others their write.
		ctx, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
		opened := &batch{cancel: cancel, done: make(chan struct{})}
		l.open = opened
		go func() {
			defer cancel(nil)
			opened.err = l.commit(ctx, opened)
			close(opened.done)
		}()
	}
	l.open.edits = append(l.open.edits, own)
	return l.open
}

// leave withdraws an edit, though a write that is under way may have it. The last to leave ends the batch.
func (l *ledger) leave(shared *batch, own *edit, cause error) (last bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(shared.edits) > 1 {
		shared.edits = slices.DeleteFunc(shared.edits, func(e *edit) bool { return e == own })
		return false
	}
	if l.open == shared {
		l.open = nil
	}
	shared.cancel(cause)
	return true
}

// commit stores a batch, again if another instance wrote first.
func (l *ledger) commit(ctx context.Context, shared *batch) error {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	// It is closed before the load, so that no change sees a book that is older than its call.
	l.mu.Lock()
	if l.open == shared {
		l.open = nil
	}
	l.mu.Unlock()
	for ctx.Err() == nil {
		b, record, err := l.load(ctx)
		if err != nil {
			return err
		}
		text := l.apply(shared, b, record.Text)
		if text == record.Text {
			return nil
		}
		record.Text = text
		if err := l.records.Save(ctx, l.key, record); !errors.Is(err, providers.ErrConflict) {
			return err
		}
	}
	return context.Cause(ctx)
}

// apply gives the text of a stored book after the edits that succeed.
func (l *ledger) apply(shared *batch, b *book, stored string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	for edits := slices.Clone(shared.edits); len(edits) > 0; b = parseBook(stored) {
		failed := slices.IndexFunc(edits, func(e *edit) bool {
			e.err = e.change(b)
			return e.err != nil
		})
		if failed < 0 {
			text, _ := json.Marshal(b) // plain data cannot fail
			return string(text)
		}
		// It may be half done, so the others begin again without it.
		edits = slices.Delete(edits, failed, failed+1)
	}
	return stored
}

// spend is Member.Once. A write whose reply is lost spends the try for nothing, which is the safe side.
func (l *ledger) spend(ctx context.Context, id string) (first bool, err error) {
	err = l.update(ctx, func(b *book) error {
		e := b.Machines[id]
		if first = e.Goal == Stopping && !e.Spent; first {
			e.Spent = true
			b.Machines[id] = e
		}
		return nil
	})
	return first && err == nil, err
}
