// Package ovirtsim simulates an oVirt engine's REST API, with its traps.
//
// A Sim is an http.Handler, for a loopback port, and an http.RoundTripper, for
// no network at all. It starts no goroutine: time takes effect when it is next
// looked at, so it works inside testing/synctest.
package ovirtsim

import (
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/outrigger-autoscaler/outrigger/providers/ovirt"
)

// What a new engine has.
const (
	Username, Password = "outrigger@internal", "simulated-password"
	DefaultCluster     = "Default"
	// DefaultTemplate has 2 CPUs, 8 GiB, a boot disk of 40 GiB, a second disk, and delete protection.
	DefaultTemplate = "node"
	// LargeType is an instance type of 8 CPUs and 32 GiB.
	LargeType = "Large"

	gibibyte = 1 << 30
)

// Sim is one engine.
type Sim struct {
	mu       sync.Mutex
	timing   Timing
	faults   Faults
	password string
	tokens   map[string]time.Time // → last use

	clusters       []cluster
	templates      []Template
	instanceTypes  []Template
	affinityGroups []*affinityGroup
	vms            map[string]*VM
	disks          map[string]*Disk

	calls       map[Op]int
	lostReplies map[Op]int
	created     int
	removed     []string
}

// Timing is how long things take.
type Timing struct{ Clone, Boot, Shutdown, Latency time.Duration }

// New makes an engine with no VMs.
func New(timing Timing) *Sim {
	s := &Sim{
		timing: timing, password: Password, tokens: map[string]time.Time{}, vms: map[string]*VM{}, disks: map[string]*Disk{},
		calls: map[Op]int{}, lostReplies: map[Op]int{},
		instanceTypes: []Template{{ID: uuid.NewString(), Name: LargeType, Size: Size{2, 4, 1, 32 * gibibyte}}},
	}
	s.AddCluster(DefaultCluster, "Default")
	s.AddTemplate(Template{Name: DefaultTemplate, Size: Size{2, 1, 1, 8 * gibibyte}, DeleteProtected: true})
	return s
}

// Config reaches the simulator without a socket. A group's cluster and template default to those of a new engine.
func (s *Sim) Config(groups ...ovirt.GroupConfig) ovirt.Config {
	config := ovirt.Config{URL: "https://engine.invalid", Username: Username, Password: Password, Transport: s}
	for _, group := range groups {
		if group.Cluster == "" {
			group.Cluster = DefaultCluster
		}
		if group.Template == "" {
			group.Template = DefaultTemplate
		}
		config.Groups = append(config.Groups, group)
	}
	return config
}

// lock brings every VM up to the present.
func (s *Sim) lock() (unlock func()) {
	s.mu.Lock()
	now := time.Now()
	for _, vm := range s.vms {
		for vm.next != nil && !now.Before(vm.due) {
			next := vm.next
			vm.next = nil
			next()
		}
	}
	return s.mu.Unlock
}

// Calls counts the requests for the operations, or for all if none is named.
func (s *Sim) Calls(ops ...Op) (count int) {
	defer s.lock()()
	for _, op := range ops {
		count += s.calls[op]
	}
	if len(ops) == 0 {
		for _, calls := range s.calls {
			count += calls
		}
	}
	return count
}
