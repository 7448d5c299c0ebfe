package fleet

import (
	"context"
	"strconv"
	"sync"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// MemoryRecords last as long as the process. The zero value is ready to use.
type MemoryRecords struct {
	mu      sync.Mutex
	records map[string]providers.Record
	saves   int
}

// Load implements providers.Records.
func (m *MemoryRecords) Load(_ context.Context, key string) (providers.Record, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.records[key], nil
}

// Save implements providers.Records.
func (m *MemoryRecords) Save(_ context.Context, key string, record providers.Record) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.records[key].Version != record.Version {
		return providers.ErrConflict
	}
	if m.records == nil {
		m.records = map[string]providers.Record{}
	}
	m.saves++
	m.records[key] = providers.Record{Text: record.Text, Version: strconv.Itoa(m.saves)}
	return nil
}
