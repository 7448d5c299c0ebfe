package rig

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync/atomic"

	"google.golang.org/grpc/test/bufconn"
)

// Site is some infrastructure, and the provider server for it.
type Site interface {
	Machines() []Machine
	Serve(ctx context.Context, process *Process, listener net.Listener) error
}

// Server is a site's provider server, across its restarts.
type Server struct {
	rig  *Rig
	name string
	site Site
	// run is the one of the instances that gets new connections.
	run       atomic.Pointer[Instance]
	instances []*Instance
	config    atomic.Pointer[Config]
	hung      atomic.Bool
}

// Instance is one run of a Server.
type Instance struct {
	*Process
	listener *bufconn.Listener
}

// Add starts a site's server. Cores started from now on use it.
func (r *Rig) Add(name string, site Site) *Server { return r.AddWith(name, site, Config{}) }

// AddWith is Add for a server that does not begin with the defaults.
func (r *Rig) AddWith(name string, site Site, config Config) *Server {
	s := &Server{rig: r, name: name, site: site}
	s.config.Store(&config)
	r.mu.Lock()
	r.servers = append(r.servers, s)
	r.mu.Unlock()
	s.Start()
	return s
}

// Start runs the server anew: after Kill, or beside the instances that are running.
func (s *Server) Start() {
	listener := bufconn.Listen(1 << 16)
	instance := &Instance{s.rig.spawn(s.name, func(ctx context.Context, p *Process) error {
		p.config = &s.config
		return s.site.Serve(ctx, p, listener)
	}), listener}
	s.instances = append(s.Instances(), instance)
	s.run.Store(instance)
}

// Instances are those that are running, oldest first.
func (s *Server) Instances() []*Instance {
	return slices.DeleteFunc(slices.Clone(s.instances), (*Instance).Dead)
}

// Current is the instance that gets new connections.
func (s *Server) Current() *Instance { return s.run.Load() }

// Route breaks all connections to the server, and sends new ones to the instance.
func (s *Server) Route(to *Instance) {
	s.run.Store(to)
	for _, instance := range s.instances {
		instance.disconnect()
	}
}

// Kill is SIGKILL.
func (s *Server) Kill() { s.run.Load().Kill() }

// Hang makes the network swallow all that is sent to or by the server, or ends that.
func (s *Server) Hang(on bool) {
	if !on {
		s.run.Load().disconnect()
	}
	s.hung.Store(on)
}

func (s *Server) dial(ctx context.Context, caller *Process) (net.Conn, error) {
	run := s.run.Load()
	if run.Dead() {
		return nil, errors.New("connection refused")
	}
	conn, err := run.listener.DialContext(ctx)
	if err != nil {
		return nil, err
	}
	run.own(conn)
	caller.own(conn)
	return lossyConn{conn, &s.hung}, nil
}

type lossyConn struct {
	net.Conn
	hung *atomic.Bool
}

func (c lossyConn) Write(data []byte) (int, error) {
	if c.hung.Load() {
		return len(data), nil
	}
	return c.Conn.Write(data)
}

func (c lossyConn) Read(data []byte) (int, error) {
	for {
		if count, err := c.Conn.Read(data); err != nil || !c.hung.Load() {
			return count, err
		}
	}
}
