package machineset

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/outrigger-autoscaler/outrigger/internal/pause"
	"github.com/outrigger-autoscaler/outrigger/providers"
)

const (
	// rediscovery is how often a kind that the cluster lacks is asked for again.
	rediscovery           = 5 * time.Minute
	firstRetry, lastRetry = time.Second, 15 * time.Second
)

// feed mirrors one kind. It is the store of a reflector, and unlike an
// informer it knows when it is out of date and survives a change of version.
type feed[T any, P object[T]] struct {
	watches  *watches
	answered chan struct{}
	answer   func()

	mu       sync.Mutex
	objects  map[types.UID]P // never changed once stored
	endpoint *endpoint[T, P]
	state    health
}

type health struct {
	// served means that the kind has been listed, and was still in the cluster when last asked for.
	served bool
	// err is set while the objects may be out of date.
	err error
}

func follow[T any, P object[T]](w *watches, from source) *feed[T, P] {
	f := &feed[T, P]{watches: w, answered: make(chan struct{})}
	f.answer = sync.OnceFunc(func() { close(f.answered) })
	f.state.err = providers.Errorf(providers.ErrUnavailable, "%s has not been listed yet", from.kind)
	w.running.Go(func() {
		for wait, retry := time.Duration(0), firstRetry; pause.For(w.ctx, wait); {
			began := time.Now()
			switch at, err := discover[T, P](w.ctx, w.server, from.kind); {
			case err != nil:
				f.fail(err)
			case at == nil:
				f.update(func() { f.objects, f.endpoint, f.state = nil, nil, health{} })
				wait = rediscovery
				continue
			default:
				f.mirror(at, from.namespace)
			}
			if time.Since(began) > time.Minute {
				retry = firstRetry
			}
			wait, retry = retry, min(2*retry, lastRetry)
		}
	})
	return f
}

// mirror lists and then watches, for as long as the watch can be resumed.
func (f *feed[T, P]) mirror(at *endpoint[T, P], namespace string) {
	f.mu.Lock()
	f.endpoint = at
	f.mu.Unlock()
	ctx, cancel := context.WithCancel(f.watches.ctx)
	defer cancel()
	source := cache.NewListWatchFromClient(at.client, at.resource.Resource, namespace, fields.Everything())
	startWatch := source.WatchFuncWithContext
	source.WatchFuncWithContext = func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
		stream, err := startWatch(ctx, options)
		cannotStreamList := options.SendInitialEvents != nil && (apierrors.IsInvalid(err) || apierrors.IsBadRequest(err))
		if err != nil && !cannotStreamList {
			// The reflector would retry a refused connection for ever, and tell nobody.
			f.fail(translate(err, "watch", at.resource.String()))
			cancel()
		}
		return stream, err
	}
	if err := cache.NewReflector(source, P(new(T)), f, 0).ListAndWatchWithContext(ctx); err != nil && ctx.Err() == nil {
		f.fail(translate(err, "list", at.resource.String()))
	}
}

func (f *feed[T, P]) update(change func()) {
	f.mu.Lock()
	change()
	f.mu.Unlock()
	f.answer()
	f.watches.announce()
}

func (f *feed[T, P]) fail(err error) { f.update(func() { f.state.err = err }) }

// await waits for the first listing to succeed or fail.
func (f *feed[T, P]) await(ctx context.Context) {
	select {
	case <-f.answered:
	case <-ctx.Done():
	}
}

func (f *feed[T, P]) health() health {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.state
}

func (f *feed[T, P]) all() []P {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.AppendSeq(make([]P, 0, len(f.objects)), maps.Values(f.objects))
}

// live is where the objects are read afresh and written.
func (f *feed[T, P]) live() (*endpoint[T, P], error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.endpoint == nil {
		return nil, providers.Errorf(providers.ErrUnavailable, "the cluster has stopped serving the group's kinds")
	}
	return f.endpoint, nil
}

// What follows is cache.TransformingStore.

func (f *feed[T, P]) Transformer() cache.TransformFunc {
	return func(item any) (any, error) { return trimmed(item.(P)), nil }
}

func (f *feed[T, P]) Replace(items []any, _ string) error {
	objects := make(map[types.UID]P, len(items))
	for _, item := range items {
		objects[item.(P).GetUID()] = trimmed(item.(P))
	}
	f.update(func() { f.objects, f.state = objects, health{served: true} })
	return nil
}

func (f *feed[T, P]) Update(item any) error {
	next := trimmed(item.(P))
	f.mu.Lock()
	defer f.mu.Unlock()
	if !reflect.DeepEqual(f.objects[next.GetUID()], next) {
		f.objects[next.GetUID()] = next
		f.watches.announce()
	}
	return nil
}

func (f *feed[T, P]) Add(item any) error { return f.Update(item) }

func (f *feed[T, P]) Delete(item any) error {
	f.update(func() { delete(f.objects, item.(P).GetUID()) })
	return nil
}

func (f *feed[T, P]) Resync() error { return nil }
