//go:build bench

package bench

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
)

// machineRequests counts what the API server has answered about Machines and their sets, other than watches.
func machineRequests(b *testing.B, cluster *harness.Cluster) (count int) {
	page, err := cluster.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(b.Context())
	require.NoError(b, err)
	for line := range strings.Lines(string(page)) {
		if strings.HasPrefix(line, "apiserver_request_total{") && strings.Contains(line, `.openshift.io"`) && !strings.Contains(line, `verb="WATCH"`) {
			value, err := strconv.ParseFloat(strings.Fields(line)[1], 64)
			require.NoError(b, err)
			count += int(value)
		}
	}
	return count
}

// BenchmarkMachineSets has 5,000 Machines in 100 sets.
func BenchmarkMachineSets(b *testing.B) {
	compare(b, contenders{ours: harness.Binary(b, "outrigger")}, 1, func(b *testing.B, _ string) []figure {
		s, controller := startSets(b, groupCount, groupSize)
		ctx, provider := b.Context(), harness.Serve(b, s.flags()...)

		const loops = 10
		requests := s.calls()
		for range loops {
			_, err := provider.Refresh(ctx, &pb.RefreshRequest{})
			require.NoError(b, err)
			for i := range groupCount {
				reply, err := provider.NodeGroupNodes(ctx, &pb.NodeGroupNodesRequest{Id: setName(i)})
				require.NoError(b, err)
				require.Len(b, reply.GetInstances(), groupSize)
			}
			time.Sleep(4 * time.Second)
		}
		requests = s.calls() - requests

		const changes = 20
		var delays []time.Duration
		cpu := cpuTime(b, provider.Process)
		for i := range changes {
			began := time.Now()
			require.NoError(b, controller.Scale(setName(i), groupSize+1))
			provider.WaitUntil(5*time.Millisecond, func() error {
				if reply, err := provider.NodeGroupTargetSize(ctx, &pb.NodeGroupTargetSizeRequest{Id: setName(i)}); reply.GetTargetSize() != groupSize+1 {
					return fmt.Errorf("the change does not show: %w", err)
				}
				return nil
			})
			delays = append(delays, time.Since(began))
		}
		return []figure{
			milliseconds("A change to one of 100 MachineSets shows, slowest of 20", slices.Max(delays)),
			milliseconds("CPU for each change", (cpuTime(b, provider.Process)-cpu)/changes),
			{"API requests for 10 loops of reads", float64(requests), ""},
		}
	})
}
