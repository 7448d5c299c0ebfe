package remote

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/outrigger-autoscaler/outrigger/internal/pause"
	stockpb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	pb "github.com/outrigger-autoscaler/outrigger/proto/outrigger/v1"
)

const (
	retryInterval = time.Second
	// An outage's error is worded differently from try to try, and each new wording is a new State.
	rewordInterval = 30 * time.Second
)

// source is one of the two ways to talk to a provider.
type source interface {
	// write sends w once. Unless its outcome is then in the State, it is in doubt.
	write(ctx context.Context, w *write) (inDoubt bool, err error)
	// settle reports whether the State now shows the outcome of a write in doubt.
	settle(ctx context.Context, w *write) bool
}

// client makes a State out of what its source hears.
type client struct {
	name    string
	conn    *grpc.ClientConn
	stock   stockpb.CloudProviderClient
	native  pb.ProviderServiceClient
	timeout time.Duration
	log     *zap.Logger

	state   atomic.Pointer[State]
	doubted chan struct{}

	// mu guards what follows. It is never held across a call.
	mu      sync.Mutex
	changed func()
	source  source
	heard   heard
	doubts  []*write
	outage  error
	wordAt  time.Time
}

func newClient(name string, conn *grpc.ClientConn, timeout time.Duration, log *zap.Logger) *client {
	limited := limitedConn{conn, timeout}
	c := &client{
		name: name, conn: conn, stock: stockpb.NewCloudProviderClient(limited), native: pb.NewProviderServiceClient(limited),
		timeout: timeout, log: log.With(zap.String("provider", name)), doubted: make(chan struct{}, 1),
	}
	c.state.Store(&State{})
	return c
}

// limitedConn gives each call, but no stream, a deadline.
type limitedConn struct {
	grpc.ClientConnInterface
	timeout time.Duration
}

func (l limitedConn) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	return l.ClientConnInterface.Invoke(ctx, method, request, reply, options...)
}

func (c *client) Name() string { return c.name }

func (c *client) State() *State { return c.state.Load() }

func (c *client) Run(ctx context.Context, changed func()) {
	defer c.conn.Close()
	c.mu.Lock()
	c.changed = changed
	c.mu.Unlock()
	var settler sync.WaitGroup
	defer settler.Wait()
	settler.Go(func() { c.settleDoubts(ctx) })

	polling := &poller{client: c, groups: map[string]*polledGroup{}}
	for ctx.Err() == nil {
		err := c.watch(ctx)
		if status.Code(err) == codes.Unimplemented {
			err = polling.follow(ctx)
		}
		if err != nil && ctx.Err() == nil {
			c.lose(err)
			pause.For(ctx, retryInterval)
		}
	}
}

// hear takes in a listing. The source that gave it serves the writes from now on.
func (c *client) hear(from source, news listing) {
	c.update(func() {
		c.source, c.outage = from, nil
		c.heard.take(news)
	})
}

func (c *client) lose(cause error) {
	c.update(func() {
		if c.outage == nil || time.Since(c.wordAt) >= rewordInterval {
			c.outage, c.wordAt = fmt.Errorf("provider %s cannot be read: %s", c.name, status.Convert(cause).Message()), time.Now()
		}
	})
}

// update makes a change and publishes it, if the core would see a difference.
func (c *client) update(change func()) {
	c.mu.Lock()
	change()
	before := c.state.Load()
	after := c.nextState(before)
	c.state.Store(after)
	changed := c.changed
	c.mu.Unlock()
	if after != before && changed != nil {
		changed()
	}
}
