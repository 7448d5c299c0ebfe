package cluster

import (
	"context"
	"crypto/rand"
	"os"
	"time"

	"go.uber.org/zap"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// A holder stops writing after 10 s. The other 10 allow for clocks that disagree.
	leaseDuration  = 20 * time.Second
	leaseRetry     = 50 * time.Millisecond
	releaseTimeout = 3 * time.Second

	groupAnnotation = "outrigger/group"
	noteAnnotation  = "outrigger/last-write-v1"
)

// Leases keeps instances from writing to one group at once. A Lease is held
// only for the write, so whichever instance is called can take it.
type Leases struct {
	client Keeper[*coordinationv1.Lease]
	holder string
	log    *zap.Logger
}

// NewLeases makes a holder with an identity of its own.
func NewLeases(client Keeper[*coordinationv1.Lease], log *zap.Logger) *Leases {
	host, _ := os.Hostname() // only a hint for whoever reads the Lease
	return &Leases{client: client, holder: host + "_" + rand.Text()[:8], log: log}
}

// Lock takes the group's Lease. It returns the note that the last holder passed to unlock.
func (l *Leases) Lock(ctx context.Context, group string) (note string, unlock func(note string), err error) {
	name := objectName(group)
	var lease *coordinationv1.Lease
	err = wait.PollUntilContextCancel(ctx, leaseRetry, true, func(ctx context.Context) (taken bool, err error) {
		lease, err = l.take(ctx, name, group)
		if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
			return false, nil
		}
		return lease != nil, err
	})
	if err != nil {
		return "", nil, translate("taking Lease "+name+", which keeps other instances from writing", err)
	}
	return lease.Annotations[noteAnnotation], func(note string) { l.release(context.WithoutCancel(ctx), lease, note) }, nil
}

// take returns nil while another instance holds the Lease.
func (l *Leases) take(ctx context.Context, name, group string) (*coordinationv1.Lease, error) {
	spec := coordinationv1.LeaseSpec{
		HolderIdentity:       &l.holder,
		LeaseDurationSeconds: new(int32(leaseDuration / time.Second)),
		RenewTime:            new(metav1.NowMicro()),
	}
	lease, err := l.client.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		meta := metav1.ObjectMeta{Name: name, Annotations: map[string]string{groupAnnotation: group}}
		return l.client.Create(ctx, &coordinationv1.Lease{ObjectMeta: meta, Spec: spec}, metav1.CreateOptions{})
	}
	if err != nil {
		return nil, err
	}
	if held := lease.Spec; held.HolderIdentity != nil && *held.HolderIdentity != l.holder && held.RenewTime != nil && time.Since(held.RenewTime.Time) < leaseDuration {
		return nil, nil
	}
	lease.Spec = spec
	return l.client.Update(ctx, lease, metav1.UpdateOptions{})
}

func (l *Leases) release(ctx context.Context, lease *coordinationv1.Lease, note string) {
	ctx, cancel := context.WithTimeout(ctx, releaseTimeout)
	defer cancel()
	lease.Spec.HolderIdentity = nil
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, noteAnnotation, note)
	if _, err := l.client.Update(ctx, lease, metav1.UpdateOptions{}); err != nil {
		l.log.Warn("cannot release a Lease; other instances wait until it expires", zap.String("lease", lease.Name), zap.Error(err))
	}
}
