package rig

import (
	"context"
	"errors"
	"net"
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
	run  atomic.Pointer[serverRun]
	hung atomic.Bool
}

type serverRun struct {
	*Process
	listener *bufconn.Listener
}

// Add starts a site's server. Cores started from now on use it.
func (r *Rig) Add(name string, site Site) *Server {
	s := &Server{rig: r, name: name, site: site}
	r.mu.Lock()
	r.servers = append(r.servers, s)
	r.mu.Unlock()
	s.Start()
	return s
}

// Start runs the server anew, after Kill.
func (s *Server) Start() {
	listener := bufconn.Listen(1 << 16)
	s.run.Store(&serverRun{s.rig.spawn(s.name, func(ctx context.Context, p *Process) error { return s.site.Serve(ctx, p, listener) }), listener})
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
	if run.killed.Load() {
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
