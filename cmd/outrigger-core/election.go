package main

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"time"

	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

var errLeaseLost = errors.New("the Lease was lost; another autoscaler may be in charge")

// election is for the stock autoscaler's Lease, so that the two never run at once.
type election struct {
	enabled                                   bool
	name, namespace, kind                     string
	leaseDuration, renewDeadline, retryPeriod time.Duration
}

// lead runs work while it holds the Lease, which it keeps until work has
// wound down. If the Lease is lost it returns at once, for the process to exit.
func (e election) lead(ctx context.Context, leases coordinationclient.LeasesGetter, namespace string, log *zap.Logger, work func(context.Context) error) error {
	host, _ := os.Hostname() // only for people to read
	lock := &resourcelock.LeaseLock{
		LeaseMeta: metav1.ObjectMeta{Namespace: namespace, Name: e.name}, Client: leases,
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + rand.Text()[:8]},
	}
	elected, over := make(chan struct{}), make(chan struct{})
	// ReleaseOnCancel would also run after a failed renewal, and hold back the news of it beyond the Lease's end.
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: lock, LeaseDuration: e.leaseDuration, RenewDeadline: e.renewDeadline, RetryPeriod: e.retryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(context.Context) { close(elected) },
			OnStoppedLeading: func() { close(over) },
		},
	})
	if err != nil {
		return err
	}
	electing, resign := context.WithCancel(context.WithoutCancel(ctx))
	defer resign()
	go elector.Run(electing)

	select {
	case <-ctx.Done():
	case <-elected:
		working, stop := context.WithCancel(ctx)
		defer stop()
		done := make(chan error, 1)
		go func() { done <- work(working) }()
		select {
		case <-over:
			return errLeaseLost
		case err = <-done:
		}
	}
	resign()
	<-over
	if elector.IsLeader() {
		if err := release(context.WithoutCancel(ctx), lock); err != nil {
			log.Warn("cannot hand over the Lease; it will expire", zap.Error(err))
		}
	}
	return err
}

// release spares a standby the wait for the Lease to expire.
func release(ctx context.Context, lock resourcelock.Interface) error {
	record, _, err := lock.Get(ctx)
	if err != nil || record.HolderIdentity != lock.Identity() {
		return err
	}
	record.HolderIdentity = ""
	return lock.Update(ctx, *record)
}
