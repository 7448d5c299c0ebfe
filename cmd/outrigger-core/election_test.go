package main

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
)

// candidate works until it is stopped, and then needs 30 s to wind down.
type candidate struct {
	working atomic.Bool
	stop    func()
	exited  chan error
}

func stand(t *testing.T, cluster *fake.Clientset) *candidate {
	ctx, stop := context.WithCancel(t.Context())
	c := &candidate{stop: stop, exited: make(chan error, 1)}
	e := election{name: "cluster-autoscaler", leaseDuration: 15 * time.Second, renewDeadline: 10 * time.Second, retryPeriod: 2 * time.Second}
	go func() {
		c.exited <- e.lead(ctx, cluster.CoordinationV1(), "kube-system", zap.NewNop(), func(ctx context.Context) error {
			c.working.Store(true)
			defer c.working.Store(false)
			<-ctx.Done()
			time.Sleep(30 * time.Second)
			return nil
		})
	}()
	synctest.Wait()
	return c
}

func TestTheLeaseIsHandedOverOnceWorkHasWoundDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := fake.NewSimpleClientset()
		first, second, third := stand(t, cluster), stand(t, cluster), stand(t, cluster)
		third.stop()
		require.NoError(t, <-third.exited)
		first.stop()
		pass(29 * time.Second)
		assert.True(t, first.working.Load())
		assert.False(t, second.working.Load())
		require.NoError(t, <-first.exited)
		pass(5 * time.Second)
		assert.True(t, second.working.Load())
		second.stop()
		require.NoError(t, <-second.exited)
	})
}

func TestALeaderExitsBeforeItsLeaseRunsOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster, start := fake.NewSimpleClientset(), time.Now()
		cluster.PrependReactor("*", "leases", func(clienttesting.Action) (bool, runtime.Object, error) {
			return time.Since(start) > 0, nil, errors.New("unreachable")
		})
		leader := stand(t, cluster)
		require.ErrorIs(t, <-leader.exited, errLeaseLost)
		assert.Less(t, time.Since(start), 15*time.Second)
		pass(30 * time.Second)
		assert.False(t, leader.working.Load())
	})
}
