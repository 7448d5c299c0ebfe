package settings

import (
	"context"
	"reflect"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/outrigger-autoscaler/outrigger/internal/pause"
)

// steadyTime is how long a change must last: a file that is half written may well be valid, and lack its limits.
const steadyTime = 500 * time.Millisecond

// Source is where Objects are kept.
type Source struct {
	Read     func(ctx context.Context) (Objects, error)
	Interval time.Duration
	// Applied, if set, is told of the objects each time that they have been found good.
	Applied func(Objects)
}

// Live holds the settings in force while objects are edited.
type Live struct {
	flags   *Settings
	source  Source
	log     *zap.Logger
	current atomic.Pointer[Settings]
}

// NewLive reads the objects once. They must be good, since there are no earlier settings to keep.
func NewLive(ctx context.Context, flags *Settings, source Source, log *zap.Logger) (*Live, error) {
	l := &Live{flags: flags, source: source, log: log}
	objects, first, err := l.read(ctx)
	if err != nil {
		return nil, err
	}
	l.current.Store(first)
	l.applied(objects)
	return l, nil
}

// Settings gives the same pointer until they change.
func (l *Live) Settings() *Settings { return l.current.Load() }

// Follow applies each edit until ctx ends.
func (l *Live) Follow(ctx context.Context) {
	var seen *Settings
	for wait := l.source.Interval; pause.For(ctx, wait); {
		objects, next, err := l.read(ctx)
		if err != nil {
			next = new(*l.Settings())
			next.Problem = err.Error()
		}
		switch wait = l.source.Interval; {
		case ctx.Err() != nil:
			return
		case reflect.DeepEqual(next, l.Settings()):
		case err == nil && !reflect.DeepEqual(next, seen):
			seen, wait = next, steadyTime
			continue
		case err != nil:
			l.log.Error("keeping the last good settings", zap.Error(err))
			l.current.Store(next)
		default:
			l.log.Info("new settings are in force")
			l.current.Store(next)
		}
		if seen = nil; err == nil {
			l.applied(objects)
		}
	}
}

func (l *Live) read(ctx context.Context) (Objects, *Settings, error) {
	objects, err := l.source.Read(ctx)
	if err != nil {
		return objects, nil, err
	}
	next, err := objects.Over(l.flags)
	return objects, next, err
}

func (l *Live) applied(objects Objects) {
	if l.source.Applied != nil {
		l.source.Applied(objects)
	}
}
