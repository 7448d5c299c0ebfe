package groups

import (
	"context"
	"io"
	"slices"
)

// Config is what can be changed while a Manager runs.
type Config struct {
	Backends []Backend
	Polling  Polling
	Steering []Steering
}

// Reconfigure puts a new config in force. A back end is known by its name and
// prefix; the groups of one that is left out are no longer offered, and nothing is done to them.
func (m *Manager) Reconfigure(config Config) {
	m.update(func() {
		before := m.backends
		m.polling, m.steering, m.configProblem, m.backends = config.Polling, map[string][]Steering{}, nil, nil
		for _, s := range config.Steering {
			m.steering[s.ID] = append(m.steering[s.ID], s)
		}
		for _, wanted := range config.Backends {
			b := &backend{Name: wanted.Name, Prefix: wanted.Prefix, groups: map[string]*group{}, wake: make(chan struct{}, 1)}
			if i := slices.IndexFunc(before, func(old *backend) bool { return old.Name == wanted.Name && old.Prefix == wanted.Prefix }); i >= 0 {
				b, before = before[i], slices.Delete(slices.Clone(before), i, i+1)
			}
			if b.hosted == nil || b.hosted.Provider != wanted.Provider {
				m.retire(b)
				b.GPUs, b.hosted = wanted.GPUs, &hosted{Provider: wanted.Provider, backend: wanted.Name, observer: m.observer}
			}
			m.backends = append(m.backends, b)
			b.rouse()
		}
		for _, b := range before {
			m.retire(b)
		}
		m.reindex = true
		m.startPollers()
	})
}

// RefuseConfig records why the latest edit is not in force.
func (m *Manager) RefuseConfig(err error) { m.update(func() { m.configProblem = newProblem(err) }) }

// startPollers does nothing until the Manager is Run. The caller holds mu.
func (m *Manager) startPollers() {
	for _, b := range m.backends {
		if h := b.hosted; m.running != nil && h != nil && h.stopPolling == nil {
			var ctx context.Context
			ctx, h.stopPolling = context.WithCancel(m.running)
			h.users.Go(func() { m.poll(ctx, b, h) })
		}
	}
}

// retire closes a back end's connection once its last user has finished. The caller holds mu.
func (m *Manager) retire(b *backend) {
	h := b.hosted
	if b.hosted = nil; h == nil {
		return
	}
	if h.stopPolling != nil {
		h.stopPolling()
	}
	m.turns.Go(func() {
		h.users.Wait()
		if closer, closes := h.Provider.(io.Closer); closes {
			_ = closer.Close() // there is nothing left to do about it
		}
	})
}
