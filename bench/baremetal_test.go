//go:build bench

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal/redfishsim"
)

// BenchmarkBareMetalPoll starts cold on 1,000 BMCs over TLS, at 200 ms a request, of which 5% hang.
func BenchmarkBareMetalPoll(b *testing.B) {
	const hosts, hangEvery = 1000, 20
	compare(b, contenders{ours: harness.Binary(b, "outrigger")}, 3, func(b *testing.B, program string) []figure {
		cluster, sim := harness.StartCluster(b), redfishsim.New()
		var entries []string
		for i := range hosts {
			name := fmt.Sprint("host-", i)
			entries = append(entries, harness.StartRedfish(b, sim, redfishsim.Host{Name: name}))
			sim.SetFaults(name, redfishsim.Faults{Hang: i%hangEvery == 0})
		}
		sim.SetLatency(200 * time.Millisecond)
		config := harness.WriteFile(b, "outrigger.yaml", fmt.Sprintf(
			"backends: [{baremetal: {credentials: {directory: %q}, groups: [{name: rack, hosts: [%s]}]}}]", harness.BMCSecret(b), strings.Join(entries, ", ")))

		var slowestRead, slowestWrite time.Duration
		began := time.Now()
		provider := harness.StartProvider(b, harness.Command(b, program, "serve", "--config="+config, "--kubeconfig="+cluster.Kubeconfig))
		// A host counts towards the maximum once it is known to be off.
		listed := func() error {
			asked := time.Now()
			reply, err := provider.NodeGroups(b.Context(), &pb.NodeGroupsRequest{})
			slowestRead = max(slowestRead, time.Since(asked))
			if groups := reply.GetNodeGroups(); len(groups) == 0 || groups[0].GetMaxSize() != hosts-hosts/hangEvery {
				return fmt.Errorf("not all healthy hosts are known: %v, %w", groups, err)
			}
			return nil
		}
		provider.WaitUntil(20*time.Millisecond, listed)
		known, slowestEarlyRead := time.Since(began), slowestRead
		slowestRead = 0

		// These span the hung requests' timeout and the next poll.
		for range 35 {
			asked := time.Now()
			_, err := provider.NodeGroupIncreaseSize(b.Context(), &pb.NodeGroupIncreaseSizeRequest{Id: "rack", Delta: 1})
			require.NoError(b, err)
			slowestWrite = max(slowestWrite, time.Since(asked))
			require.NoError(b, listed())
			time.Sleep(time.Second)
		}
		return []figure{
			{"1,000 BMCs, start to all healthy ones known", known.Seconds(), "s"},
			{"1,000 BMCs, slowest read until then", slowestEarlyRead.Seconds() * 1000, "ms"},
			{"1,000 BMCs, slowest read after", slowestRead.Seconds() * 1000, "ms"},
			{"1,000 BMCs, slowest increase", slowestWrite.Seconds() * 1000, "ms"},
		}
	})
}
