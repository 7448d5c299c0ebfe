// Package machinesim is a management cluster in memory: an API server that the
// real client-go talks to over HTTP with no socket, and a Controller that stands
// in for those of OpenShift and Cluster API. It works inside testing/synctest.
package machinesim

import (
	"context"
	"net/http"
	"sync"

	"k8s.io/client-go/rest"
)

// Sim is the API server, with its Controller running.
type Sim struct {
	*Controller

	mu      sync.Mutex
	kinds   []Kind
	objects map[key]*stored
	history []event
	version int
	// news is closed and replaced at each change.
	news chan struct{}
	faults
}

// New starts a cluster that has the APIs. Close it when done.
func New(apis ...API) (*Sim, error) {
	s := &Sim{kinds: []Kind{Nodes}, objects: map[key]*stored{}, news: make(chan struct{}), faults: newFaults()}
	for _, api := range apis {
		s.Install(api.Kinds()...)
	}
	var err error
	s.Controller, err = StartController(context.Background(), s.config(false), apis...)
	return s, err
}

// Install serves more kinds, as applying their CRDs does.
func (s *Sim) Install(kinds ...Kind) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kinds = append(s.kinds, kinds...)
}

// Version rises with each change to any object.
func (s *Sim) Version() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.version
}

// Config is for the client under test. Only its requests are counted and meet faults.
func (s *Sim) Config() *rest.Config { return s.config(true) }

func (s *Sim) config(underTest bool) *rest.Config {
	return &rest.Config{Host: "http://machinesim.invalid", QPS: -1, Transport: transport{s, underTest}}
}

type transport struct {
	sim       *Sim
	underTest bool
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	c, err := parse(request)
	if err != nil {
		return nil, err
	}
	if c.underTest = t.underTest; c.underTest {
		return t.sim.serveWithFaults(c)
	}
	return t.sim.serve(c), nil
}
