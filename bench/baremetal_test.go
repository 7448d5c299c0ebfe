//go:build bench

package bench

import (
	"fmt"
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
	compare(b, contenders{ours: harness.Binary(b, "outrigger")}, 1, func(b *testing.B, program string) []figure {
		sim := redfishsim.New()
		s := startRacks(b, sim, 1, hosts/2)
		for i := 0; i < hosts; i += hangEvery {
			sim.SetFaults(hostName(i), redfishsim.Faults{Hang: true})
		}

		began := time.Now()
		provider := harness.StartProvider(b, harness.Command(b, program, append([]string{"serve"}, s.flags()...)...))
		slowestRead := startReader(b, provider)
		// A host counts towards the maximum once it has a Node, or is known to be off.
		provider.WaitUntil(20*time.Millisecond, func() error {
			reply, err := provider.NodeGroups(b.Context(), &pb.NodeGroupsRequest{})
			if groups := reply.GetNodeGroups(); len(groups) == 0 || groups[0].GetMaxSize() != hosts-hosts/2/hangEvery {
				return fmt.Errorf("not all healthy hosts are known: %v, %w", groups, err)
			}
			return nil
		})
		known, slowestEarlyRead := time.Since(began), slowestRead()

		// These span the hung requests' timeout and the next poll.
		var slowestWrite time.Duration
		for range 35 {
			asked := time.Now()
			_, err := provider.NodeGroupIncreaseSize(b.Context(), &pb.NodeGroupIncreaseSizeRequest{Id: groupName(0), Delta: 1})
			require.NoError(b, err)
			slowestWrite = max(slowestWrite, time.Since(asked))
			time.Sleep(time.Second)
		}
		return []figure{
			seconds("1,000 BMCs, 5% of them hanging: start until the others are known", known),
			milliseconds("Slowest read until then", slowestEarlyRead),
			milliseconds("Slowest read in the next 35 s", slowestRead()),
			milliseconds("Slowest increase in that time", slowestWrite),
		}
	})
}
