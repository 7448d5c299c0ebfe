// Package watcherr notices that an informer may be missing news.
package watcherr

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// A broken watch reports again within this time, for as long as it is broken.
const errorLife = time.Minute

// Health is that of one or more watches. The zero value is healthy.
type Health struct{ last atomic.Pointer[failure] }

type failure struct {
	cause error
	at    time.Time
}

// Failed records that news may be missing.
func (h *Health) Failed(cause error) { h.last.Store(&failure{cause, time.Now()}) }

// Err is the latest failure, until the watch must have recovered from it.
func (h *Health) Err() error {
	if last := h.last.Load(); last != nil && time.Since(last.at) < errorLife {
		return last.cause
	}
	return nil
}

// Routine is true of the ordinary end of a watch, which the informer follows with another.
func Routine(err error) bool {
	return errors.Is(err, io.EOF) || apierrors.IsResourceExpired(err) || apierrors.IsGone(err)
}

// Source is the part of a typed client that an informer uses.
type Source[List runtime.Object] interface {
	List(ctx context.Context, options metav1.ListOptions) (List, error)
	Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error)
}

// ListWatch follows what the field selector matches. It tells failed of a watch that
// is refused or throttled, which an informer retries for ever and tells nobody of.
func ListWatch[List runtime.Object](source Source[List], fields string, failed func(error)) *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.FieldSelector = fields
			return source.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.FieldSelector = fields
			stream, err := source.Watch(ctx, options)
			if utilnet.IsConnectionRefused(err) || apierrors.IsTooManyRequests(err) {
				failed(err)
			}
			return stream, err
		},
	}
}
