package server_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/test/bufconn"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server"
	"github.com/outrigger-autoscaler/outrigger/server/cluster"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

func TestAMachineWithANodeIsNotCountedAsFailed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := group("g", "joined", "lost", "well")
		for i := range 2 {
			g.Machines[i].State, g.Machines[i].Failure = providers.Creating, &providers.Failure{Code: "Slow"}
		}
		metrics, nodes := bufconn.Listen(1<<16), nodeEvents{watch.NewFake()}
		s := servertest.Start(t, server.Options{
			Backends: []groups.Backend{backend("m", g)}, Cluster: cluster.Access{Nodes: cluster.NewNodeWatch(nodes)}, MetricsListener: metrics,
		})
		nodes.Add(liveNode("mem://joined", corev1.ConditionTrue))
		s.Pass(time.Second)
		require.Equal(t, []string{"mem://lost"}, s.Failed("g"))

		client := http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return metrics.DialContext(ctx) }}}
		reply, err := client.Get("http://outrigger.test/metrics")
		require.NoError(t, err)
		defer reply.Body.Close()
		page, err := io.ReadAll(reply.Body)
		require.NoError(t, err)
		for _, state := range []string{"creating", "failed", "running"} {
			assert.Contains(t, string(page), `outrigger_group_machines{backend="m",group="g",state="`+state+`"} 1`)
		}
	})
}
