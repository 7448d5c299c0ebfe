package observe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"
)

// A broken watch reports again within this time, for as long as it is broken.
const watchErrorLife = time.Minute

type watchHealth struct{ last atomic.Pointer[watchFailure] }

type watchFailure struct {
	cause error
	at    time.Time
}

func (h *watchHealth) failed(ctx context.Context, reflector *cache.Reflector, err error) {
	if ctx.Err() == nil && !errors.Is(err, io.EOF) && !apierrors.IsResourceExpired(err) && !apierrors.IsGone(err) {
		h.last.Store(&watchFailure{err, time.Now()})
		cache.DefaultWatchErrorHandler(ctx, reflector, err)
	}
}

func (h *watchHealth) err() error {
	if last := h.last.Load(); last != nil && time.Since(last.at) < watchErrorLife {
		return fmt.Errorf("the cluster cannot be watched: %w", last.cause)
	}
	return nil
}
