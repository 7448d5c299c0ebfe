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
	compare(b, contenders{ours: harness.Binary(b, "outrigger")}, 3, func(b *testing.B, program string) []figure {
		sim := redfishsim.New()
		s := startRacks(b, sim, 1, hosts/2)
		for i := 0; i < hosts; i += hangEvery {
			sim.SetFaults(hostName(i), redfishsim.Faults{Hang: true})
		}

		var slowestRead, slowestWrite time.Duration
		began := time.Now()
		provider := harness.StartProvider(b, harness.Command(b, program, append([]string{"serve"}, s.flags()...)...))
		// A host counts towards the maximum once it has a Node, or is known to be off.
		listed := func() error {
			asked := time.Now()
			reply, err := provider.NodeGroups(b.Context(), &pb.NodeGroupsRequest{})
			slowestRead = max(slowestRead, time.Since(asked))
			if groups := reply.GetNodeGroups(); len(groups) == 0 || groups[0].GetMaxSize() != hosts-hosts/2/hangEvery {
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
			_, err := provider.NodeGroupIncreaseSize(b.Context(), &pb.NodeGroupIncreaseSizeRequest{Id: groupName(0), Delta: 1})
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
