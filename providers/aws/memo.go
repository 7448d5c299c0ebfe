package aws

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

const (
	// editableLife is how long an edit to a launch template or node group may go unseen.
	editableLife = 5 * time.Minute
	errorLife    = time.Minute
	unusedLife   = time.Hour
)

type result[V any] struct {
	value V
	err   error
}

// fetcher looks up several keys, and has a result for each.
type fetcher[K comparable, V any] func(ctx context.Context, keys []K) map[K]result[V]

// memo remembers lookups that describe what a group launches, so that a listing at rest is one call.
type memo[K comparable, V any] struct {
	life time.Duration // zero for what never changes

	mu      sync.Mutex
	entries map[K]*memoEntry[V]
}

type memoEntry[V any] struct {
	result[V]
	fetchedAt, usedAt time.Time
}

// load fetches what is unknown and, if asked to refresh, what is old. The reads before a write do not refresh.
func (m *memo[K, V]) load(ctx context.Context, keys []K, refresh bool, fetch fetcher[K, V]) map[K]result[V] {
	results, wanted := m.recall(keys, refresh)
	if len(wanted) == 0 {
		return results
	}
	fetched := fetch(ctx, wanted)

	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil {
		m.entries = map[K]*memoEntry[V]{}
	}
	maps.DeleteFunc(m.entries, func(_ K, entry *memoEntry[V]) bool { return time.Since(entry.usedAt) > unusedLife })
	for key, found := range fetched {
		if !errors.Is(found.err, providers.ErrUnavailable) {
			results[key], m.entries[key] = found, &memoEntry[V]{found, time.Now(), time.Now()}
		} else if m.entries[key] == nil {
			results[key] = found
		}
	}
	return results
}

func (m *memo[K, V]) recall(keys []K, refresh bool) (results map[K]result[V], wanted []K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	results = make(map[K]result[V], len(keys))
	for _, key := range keys {
		if _, repeated := results[key]; repeated {
			continue
		}
		entry := m.entries[key]
		if entry == nil {
			results[key], wanted = result[V]{}, append(wanted, key)
			continue
		}
		results[key], entry.usedAt = entry.result, time.Now()
		if age := time.Since(entry.fetchedAt); refresh && (entry.err != nil && age > errorLife || m.life > 0 && age > m.life) {
			wanted = append(wanted, key)
		}
	}
	return results, wanted
}

// oneByOne makes a fetcher for a call that takes a single key.
func oneByOne[K comparable, V any](fetch func(context.Context, K) (V, error)) fetcher[K, V] {
	return func(ctx context.Context, keys []K) map[K]result[V] {
		found := make([]result[V], len(keys))
		inParallel(len(keys), func(i int) { found[i].value, found[i].err = fetch(ctx, keys[i]) })
		results := make(map[K]result[V], len(keys))
		for i, key := range keys {
			results[key] = found[i]
		}
		return results
	}
}

// inBatches makes a fetcher for a call that takes many keys and leaves out those that it does not know.
func inBatches[K comparable, V any](size int, noun string, fetch func(context.Context, []K) (map[K]V, error)) fetcher[K, V] {
	return func(ctx context.Context, keys []K) map[K]result[V] {
		results := make(map[K]result[V], len(keys))
		for batch := range slices.Chunk(keys, size) {
			values, err := fetch(ctx, batch)
			for _, key := range batch {
				if value, found := values[key]; found || err != nil {
					results[key] = result[V]{value, err}
				} else {
					results[key] = result[V]{err: providers.Errorf(providers.ErrNotFound, "there is no %s %v", noun, key)}
				}
			}
		}
		return results
	}
}
