package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// book is what is written down about a pool. Its JSON form is a stored format.
type book struct {
	// Queued counts the slots that have not been given a machine yet.
	Queued   int              `json:"queued,omitempty"`
	Machines map[string]entry `json:"machines,omitempty"`
	// Reported holds, by shape, what its Nodes last said of themselves.
	Reported map[string]providers.Reported `json:"reported,omitempty"`
}

type entry struct {
	Goal Goal `json:"goal,omitempty"`
	// Claimed is a host that was seen to be off after it was chosen, so it is we who power it on.
	// During a removal it is one whose power had not yet shown as on.
	Claimed bool `json:"claimed,omitempty"`
	// Nodeless is a machine that had no Node when it was last removed, and so was not drained.
	Nodeless bool `json:"nodeless,omitempty"`
	// Spent is a removal that has had its one try at a command that must not be repeated.
	Spent bool `json:"spent,omitempty"`
	// UsedAt is when it was last chosen, removed or released, and orders the rotation of spares.
	// FailedAt keeps one out of that. Both are Unix times.
	UsedAt   int64 `json:"usedAt,omitempty"`
	FailedAt int64 `json:"failedAt,omitempty"`
	// Shape is a host's last known one, for when its BMC does not say.
	Shape string `json:"shape,omitempty"`
}

func (e entry) age() time.Duration { return time.Since(time.Unix(e.UsedAt, 0)) }

// release ends whatever the machine was heading for. Only a host is remembered after that.
func (b *book) release(id string, reusable bool) {
	if reusable {
		b.Machines[id] = entry{UsedAt: time.Now().Unix(), FailedAt: b.Machines[id].FailedAt, Shape: b.Machines[id].Shape}
	} else {
		delete(b.Machines, id)
	}
}

// ledger keeps one pool's book.
type ledger struct {
	records providers.Records
	key     string
	// turn keeps this process's own steps from conflicting with each other.
	turn chan struct{}
}

func (l *ledger) load(ctx context.Context) (*book, providers.Record, error) {
	record, err := l.records.Load(ctx, l.key)
	if err != nil {
		return nil, record, err
	}
	b := &book{Machines: map[string]entry{}, Reported: map[string]providers.Reported{}}
	if record.Text != "" {
		if err := json.Unmarshal([]byte(record.Text), b); err != nil || b.Queued < 0 || b.Machines == nil || b.Reported == nil {
			return nil, record, fmt.Errorf("the cluster's record of %s cannot be read; restore or delete it", l.key)
		}
	}
	return b, record, nil
}

// update applies a change to the latest book, again if another instance wrote first.
func (l *ledger) update(ctx context.Context, change func(*book) error) error {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		b, record, err := l.load(ctx)
		if err != nil {
			return err
		}
		if err := change(b); err != nil {
			return err
		}
		text, _ := json.Marshal(b) // plain data cannot fail
		if string(text) == record.Text {
			return nil
		}
		record.Text = string(text)
		if err := l.records.Save(ctx, l.key, record); !errors.Is(err, providers.ErrConflict) {
			return err
		}
	}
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
