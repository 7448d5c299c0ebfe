package server_test

import (
	"context"
	"errors"
	"net"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"google.golang.org/grpc/codes"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server"
	"github.com/outrigger-autoscaler/outrigger/server/cluster"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

// unwatchable lists no Nodes, and fails every watch.
type unwatchable struct {
	nodeEvents
	err error
}

func (u unwatchable) Watch(context.Context, metav1.ListOptions) (watch.Interface, error) {
	return nil, u.err
}

func TestNoMachineGoesUndrainedWhileNodesCannotBeWatched(t *testing.T) {
	for name, err := range map[string]error{
		"refused":   &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED},
		"throttled": apierrors.NewTooManyRequests("busy", 1),
		"broken":    apierrors.NewInternalError(errors.New("etcd is down")),
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := servertest.Start(t, server.Options{
					Backends: []groups.Backend{backend("m", group("g", "m1"))}, Cluster: cluster.Access{Nodes: cluster.NewNodeWatch(unwatchable{err: err})},
				})
				for range 30 {
					s.Pass(10 * time.Second)
					servertest.RequireCode(t, codes.Unavailable, s.DeleteMadeUp("g", "unregistered", "mem://m1"))
				}
			})
		})
	}
}

func TestAnErrorThatIsNotTextBreaksNoReply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const latin1 = "acc\xe8s refus\xe9"
		frozen, failing, foreign := group("frozen"), group("failing"), group("foreign")
		frozen.Err, foreign.Err = errors.New(latin1), providers.Errorf(providers.ErrForeign, latin1)
		failing.Target, failing.Failure, failing.Warnings = 1, &providers.Failure{Code: latin1, Message: latin1}, []string{latin1}
		s := servertest.Serve(t, backend("m", frozen, failing, foreign))
		assert.Len(t, s.Bounds(), 2)
		assert.Len(t, s.Failed("failing"), 1)
		assert.Equal(t, "acc?s refus?", s.Status().GetGroups()[1].GetFrozenReason())
	})
}
