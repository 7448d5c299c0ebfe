package core_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/fake"
	api "k8s.io/client-go/testing"

	"github.com/outrigger-autoscaler/outrigger/core"
	"github.com/outrigger-autoscaler/outrigger/core/settings"
)

// client-go paces its error log by the real clock, which inside synctest is a sleep of decades.
func init() { utilruntime.ErrorHandlers = nil }

// idleCore runs on an empty cluster, whose watch of one resource can be broken.
type idleCore struct {
	t       *testing.T
	client  *fake.Clientset
	metrics *prometheus.Registry
	loops   atomic.Int32
	broken  atomic.Bool
	open    atomic.Pointer[watch.FakeWatcher]
}

func newIdleCore(t *testing.T, resource string, refusal error) *idleCore {
	c := &idleCore{t: t, client: fake.NewSimpleClientset(), metrics: prometheus.NewRegistry()}
	c.client.PrependWatchReactor(resource, func(api.Action) (bool, watch.Interface, error) {
		if c.broken.Load() {
			return true, nil, refusal
		}
		c.open.Store(watch.NewFake())
		return true, c.open.Load(), nil
	})
	return c
}

func (c *idleCore) start() {
	given := settings.Default()
	ctx, stop := context.WithCancel(c.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		assert.NoError(c.t, core.Run(ctx, core.Options{
			Client: c.client, EventClient: c.client, Settings: func() *settings.Settings { return given },
			Log: zap.NewNop(), Metrics: c.metrics, Looped: func() { c.loops.Add(1) },
		}))
	})
	c.t.Cleanup(func() { stop(); running.Wait() })
}

func (c *idleCore) status() string {
	stored, err := c.client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(c.t.Context(), "cluster-autoscaler-status", metav1.GetOptions{})
	require.NoError(c.t, err)
	return stored.Data["status"]
}

// inactivity is what the alert on a stalled autoscaler reads.
func (c *idleCore) inactivity() time.Duration {
	families, err := c.metrics.Gather()
	require.NoError(c.t, err)
	for _, family := range families {
		if family.GetName() == "cluster_autoscaler_last_activity" {
			return time.Since(time.Unix(int64(family.GetMetric()[0].GetGauge().GetValue()), 0))
		}
	}
	require.FailNow(c.t, "there is no series for the alert to read")
	return 0
}

func (c *idleCore) staysStalledUntilMended(cause string) {
	time.Sleep(time.Second)
	loops := c.loops.Load()
	time.Sleep(11 * time.Minute)
	assert.Equal(c.t, loops, c.loops.Load(), "the health check was told of a loop")
	assert.Greater(c.t, c.inactivity(), 10*time.Minute)
	assert.Regexp(c.t, `(?s)watched.*`+cause, c.status())

	c.broken.Store(false)
	time.Sleep(3 * time.Minute)
	assert.Greater(c.t, c.loops.Load(), loops)
	assert.Less(c.t, c.inactivity(), time.Minute)
	assert.NotContains(c.t, c.status(), cause)
}

func TestACoreThatStartsBlindSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newIdleCore(t, "persistentvolumes", errors.New("forbidden"))
		c.broken.Store(true)
		c.start()
		c.staysStalledUntilMended("forbidden")
	})
}

// An informer tells its error handler nothing of a watch that is throttled.
func TestAThrottledWatchOfAnyResourceStallsTheCore(t *testing.T) {
	for _, resource := range []string{
		"pods", "nodes", "daemonsets", "poddisruptionbudgets", "persistentvolumes", "persistentvolumeclaims", "storageclasses", "csinodes", "configmaps",
	} {
		t.Run(resource, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := newIdleCore(t, resource, apierrors.NewTooManyRequests("throttled", 1))
				c.start()
				time.Sleep(time.Minute)
				c.broken.Store(true)
				c.open.Load().Stop()
				c.staysStalledUntilMended("throttled")
			})
		})
	}
}
