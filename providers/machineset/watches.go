package machineset

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/klog/v2"
)

// watches is the work that goes on between calls.
type watches struct {
	server  *apiServer
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	changed chan struct{}
}

func newWatches(ctx context.Context, server *apiServer) *watches {
	w := &watches{server: server, changed: make(chan struct{}, 1)}
	// client-go's own log is dropped: its faults reach the server's as errors from Groups.
	w.ctx, w.stop = context.WithCancel(klog.NewContext(context.WithoutCancel(ctx), klog.Logger{}))
	return w
}

func (w *watches) announce() {
	select {
	case w.changed <- struct{}{}:
	default:
	}
}

// onDemand is the feeds of kinds that only some sets refer to.
type onDemand[T any, P object[T]] struct {
	mu    sync.Mutex
	feeds map[source]*feed[T, P]
}

type source struct {
	kind      schema.GroupKind
	namespace string
}

// firstAnswerWait is how long a listing waits for a feed that it has just started.
const firstAnswerWait = 2 * time.Second

// read gives the last known objects, and why they may be incomplete.
func (d *onDemand[T, P]) read(ctx context.Context, w *watches, from source) ([]P, error) {
	d.mu.Lock()
	f, started := d.feeds[from]
	if !started {
		if d.feeds == nil {
			d.feeds = map[source]*feed[T, P]{}
		}
		f = follow[T, P](w, from)
		d.feeds[from] = f
	}
	d.mu.Unlock()
	if !started {
		ctx, cancel := context.WithTimeout(ctx, firstAnswerWait)
		defer cancel()
		f.await(ctx)
	}
	return f.all(), f.health().err
}
