package fleet

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// slowRecords take a second over each save.
type slowRecords struct {
	MemoryRecords
	refusal error
}

func (s *slowRecords) Save(ctx context.Context, key string, record providers.Record) error {
	select {
	case <-time.After(time.Second):
	case <-ctx.Done():
		return ctx.Err()
	}
	if s.refusal != nil {
		return s.refusal
	}
	return s.MemoryRecords.Save(ctx, key, record)
}

func enter(id string, err error) func(*book) error {
	return func(b *book) error {
		b.Machines[id] = entry{Goal: Stopping}
		return err
	}
}

// busyLedger has a write under way, so the changes that follow share one.
func busyLedger(t *testing.T, records providers.Records) *ledger {
	l := newLedger(records, "pool")
	go func() { _ = l.update(t.Context(), enter("first", nil)) }()
	synctest.Wait()
	return l
}

func isStored(t *testing.T, l *ledger, id string) bool {
	b, _, err := l.load(t.Context())
	return assert.NoError(t, err) && b.Machines[id].Goal != ""
}

func TestChangesShareAWriteAndKeepTheirOwnResults(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		records := &slowRecords{}
		l := busyLedger(t, records)
		var calls sync.WaitGroup
		for i := range 100 {
			var refusal error
			if i%10 == 3 {
				refusal = fmt.Errorf("not %d", i)
			}
			calls.Go(func() {
				assert.Equal(t, refusal, l.update(t.Context(), enter(fmt.Sprint(i), refusal)))
				assert.Equal(t, refusal == nil, isStored(t, l, fmt.Sprint(i)))
			})
		}
		calls.Wait()
		assert.Equal(t, 2, records.saves)
	})
}

func TestAFailedWriteFailsAllItsChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		records := &slowRecords{refusal: errors.New("etcd is full")}
		l := busyLedger(t, records)
		var calls sync.WaitGroup
		for range 3 {
			calls.Go(func() { assert.ErrorIs(t, l.update(t.Context(), enter("a", nil)), records.refusal) })
		}
		calls.Wait()
	})
}

func TestACallerThatGivesUpCostsTheOthersNothing(t *testing.T) {
	for patience, stored := range map[time.Duration]bool{500 * time.Millisecond: false, 1500 * time.Millisecond: true} {
		synctest.Test(t, func(t *testing.T) {
			l := busyLedger(t, &slowRecords{})
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			go func() { assert.ErrorIs(t, l.update(ctx, enter("hasty", nil)), context.DeadlineExceeded) }()
			synctest.Wait()
			require.NoError(t, l.update(t.Context(), enter("patient", nil)))
			assert.True(t, isStored(t, l, "patient"))
			assert.Equal(t, stored, isStored(t, l, "hasty"))
		})
	}
}

func TestAWriteEndsWithItsLastCaller(t *testing.T) {
	for _, patience := range []time.Duration{500 * time.Millisecond, 1500 * time.Millisecond} {
		synctest.Test(t, func(t *testing.T) {
			l := busyLedger(t, &slowRecords{})
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			require.Error(t, l.update(ctx, enter("hasty", nil)))
			require.NoError(t, l.update(t.Context(), enter("next", nil)))
			assert.False(t, isStored(t, l, "hasty"))
		})
	}
}

func TestOneCallerOfTwoInstancesGetsTheOnlyTry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		records := &slowRecords{}
		both := []*ledger{newLedger(records, "pool"), newLedger(records, "pool")}
		require.NoError(t, both[0].update(t.Context(), enter("a", nil)))
		var tries atomic.Int32
		var calls sync.WaitGroup
		for i := range 20 {
			calls.Go(func() {
				if first, err := both[i%2].spend(t.Context(), "a"); assert.NoError(t, err) && first {
					tries.Add(1)
				}
			})
		}
		calls.Wait()
		assert.EqualValues(t, 1, tries.Load())
	})
}
