// Package awssim simulates the parts of AWS that an autoscaler uses: Auto
// Scaling, EC2, EKS and STS, on their real wire protocols. Where AWS leaves a
// behaviour open, the simulator picks the one that hurts a careless client most.
//
// It has no goroutines or timers. State catches up with time.Now on every call,
// so it runs under testing/synctest. Methods that arrange or inspect state panic
// on an unknown group or instance: that is a mistake in the scenario.
package awssim

import (
	"sync"
	"time"
)

const account = "123456789012"

// Sim is one region of one account. It is safe for concurrent use.
type Sim struct {
	// Region may be changed before the first group is added.
	Region string

	mu             sync.Mutex
	now            time.Time
	groups         map[string]*group
	templates      map[string]*template
	configurations map[string]Launch
	nodegroups     map[nodegroupKey]Nodegroup
	serial         int
	launched       int
	terminated     []string
	assumedRoles   []string

	latency, skew, readLag time.Duration
	throttled              bool
	denied                 []string
	lostReplies            map[string]int
	hooks                  map[string][]func()
	calls                  map[string]int
}

// New returns an account in us-east-1 with instance types and images, but no groups.
func New() *Sim {
	return &Sim{
		Region:         "us-east-1",
		groups:         map[string]*group{},
		templates:      map[string]*template{},
		configurations: map[string]Launch{},
		nodegroups:     map[nodegroupKey]Nodegroup{},
		lostReplies:    map[string]int{},
		hooks:          map[string][]func(){},
		calls:          map[string]int{},
	}
}

// lock takes the lock, plays everything that fell due since the last call, and
// returns the unlock function.
func (s *Sim) lock() (unlock func()) {
	s.mu.Lock()
	s.now = time.Now()
	for _, g := range s.groups {
		for !g.due.IsZero() && !g.due.After(s.now) {
			s.settle(g, g.due)
		}
	}
	return s.mu.Unlock
}

func (s *Sim) nextSerial() int {
	s.serial++
	return s.serial
}

// Terminated lists, in order, every instance whose termination began by an API
// call or by scale-in.
func (s *Sim) Terminated() []string {
	defer s.lock()()
	return append([]string(nil), s.terminated...)
}

// Launched counts the instances launched so far, apart from those that groups began with.
func (s *Sim) Launched() int {
	defer s.lock()()
	return s.launched
}

// Calls counts the requests for the given actions, or for all, refused ones included.
func (s *Sim) Calls(actions ...string) int {
	defer s.lock()()
	total := 0
	for _, action := range actions {
		total += s.calls[action]
	}
	if len(actions) == 0 {
		for _, n := range s.calls {
			total += n
		}
	}
	return total
}
