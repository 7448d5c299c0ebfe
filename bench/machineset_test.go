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
	"golang.org/x/sync/errgroup"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers/machineset/machinesim"
)

func setName(i int) string { return harness.MachineNamespace + "/" + groupName(i) }

// machineRequests counts what the API server has answered about Machines and their sets, other than watches.
func machineRequests(b *testing.B, cluster *harness.Cluster) (count float64) {
	page, err := cluster.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(b.Context())
	require.NoError(b, err)
	for line := range strings.Lines(string(page)) {
		if strings.HasPrefix(line, "apiserver_request_total{") && strings.Contains(line, `.openshift.io"`) && !strings.Contains(line, `verb="WATCH"`) {
			value, err := strconv.ParseFloat(strings.Fields(line)[1], 64)
			require.NoError(b, err)
			count += value
		}
	}
	return count
}

// BenchmarkMachineSets has 5,000 Machines in 100 sets on a real API server. The controller stands still.
func BenchmarkMachineSets(b *testing.B) {
	compare(b, contenders{ours: harness.Binary(b, "outrigger")}, 1, func(b *testing.B, _ string) []figure {
		ctx, cluster := b.Context(), harness.StartCluster(b)
		controller := cluster.StartMachineController(machinesim.OpenShift)
		controller.Hold(true)
		for i := range groupCount {
			require.NoError(b, controller.AddSet(machinesim.Set{Name: setName(i), API: machinesim.OpenShift, Max: 2 * groupSize, Replicas: groupSize}))
		}
		began := time.Now()
		provider := harness.Serve(b, "--cloud-provider=machineset", "--kubeconfig="+cluster.Kubeconfig)
		startup := time.Since(began)

		const loops = 10
		requests := machineRequests(b, cluster)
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
		requests = machineRequests(b, cluster) - requests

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
		cpu = cpuTime(b, provider.Process) - cpu

		remove := func(group string, calls, each int) time.Duration {
			machines, err := controller.Machines(group)
			require.NoError(b, err)
			var deletes errgroup.Group
			began := time.Now()
			for batch := range slices.Chunk(machines[:calls*each], each) {
				request := &pb.NodeGroupDeleteNodesRequest{Id: group}
				for _, m := range batch {
					request.Nodes = append(request.Nodes, &pb.ExternalGrpcNode{Name: m.Node, ProviderID: m.ProviderID})
				}
				deletes.Go(func() error {
					_, err := provider.NodeGroupDeleteNodes(ctx, request)
					return err
				})
			}
			require.NoError(b, deletes.Wait())
			return time.Since(began)
		}
		return []figure{
			milliseconds("MachineSets: a change shows, slowest of 20", slices.Max(delays)),
			milliseconds("MachineSets: CPU for each change", cpu/changes),
			milliseconds("MachineSets: start to ready", startup),
			{"MachineSets: API requests in 10 loops", requests, "calls"},
			milliseconds("MachineSets: one delete of 50 nodes", remove(setName(changes), 1, groupSize)),
			milliseconds("MachineSets: 10 deletes at once in one set", remove(setName(changes+1), 10, 1)),
			peakMemory(b, "MachineSets: peak memory", provider.Process),
		}
	})
}
