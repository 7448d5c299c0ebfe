package server_test

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
)

// memory is a back end that keeps a count and never launches or removes anything.
type memory struct {
	mu     sync.Mutex
	groups []providers.Group
	err    error
}

func backend(name string, held ...providers.Group) groups.Backend {
	return groups.Backend{Name: name, Provider: &memory{groups: held}}
}

// group has machines of 4 CPUs and 16Gi, each known as mem://ID.
func group(name string, machines ...string) providers.Group {
	g := providers.Group{Name: name, Max: 10, Target: len(machines), Shapes: []providers.Shape{{Key: "medium", Capacity: size("4", "16Gi")}}}
	for _, id := range machines {
		g.Machines = append(g.Machines, providers.Machine{ID: id, ProviderID: "mem://" + id, State: providers.Running, Shape: "medium"})
	}
	return g
}

func size(cpu, memory string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)}
}

func (m *memory) change(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

func (m *memory) Groups(_ context.Context, only ...string) ([]providers.Group, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(m.groups), func(g providers.Group) bool { return len(only) > 0 && !slices.Contains(only, g.Name) }), m.err
}

func (m *memory) Resize(_ context.Context, name string, _, to int) error {
	m.change(func() {
		m.groups[slices.IndexFunc(m.groups, func(g providers.Group) bool { return g.Name == name })].Target = to
	})
	return nil
}

func (*memory) Remove(context.Context, string, []string) error { return providers.ErrDenied }

func (*memory) Settle(context.Context, string) error { return nil }
