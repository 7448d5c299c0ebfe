//go:build bench

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt/ovirtsim"
)

const ovirtSettings = "parallelism: 100, groups: [{name: web, max: 5000, cluster: Default, template: node}]"

func growOVirt(b *testing.B, provider *harness.Provider, count int) {
	_, err := provider.NodeGroupIncreaseSize(b.Context(), &pb.NodeGroupIncreaseSizeRequest{Id: "web", Delta: int32(count)})
	require.NoError(b, err)
}

func BenchmarkOVirtStart(b *testing.B) {
	compare(b, contenders{ours: harness.Binary(b, "outrigger")}, 3, func(b *testing.B, _ string) []figure {
		timeToStart := func(count int) time.Duration {
			engine := harness.StartOVirt(b, ovirtsim.Timing{Clone: 2 * time.Second, Boot: time.Minute, Latency: ovirtLatency})
			provider := harness.Serve(b, engine.ConfigFlag(ovirtSettings))
			defer provider.Kill()
			began := time.Now()
			growOVirt(b, provider, count)
			provider.WaitUntil(10*time.Millisecond, func() error {
				started := 0
				for _, vm := range engine.VMs() {
					started += vm.Starts
				}
				if started < count {
					return fmt.Errorf("%d VMs have been started", started)
				}
				return nil
			})
			return time.Since(began)
		}
		return []figure{
			seconds("Starting 1 oVirt VM that clones in 2 s", timeToStart(1)), seconds("Starting 100, with `parallelism: 100`", timeToStart(100)),
		}
	})
}

// BenchmarkOVirtPoll has one group, since a read of it costs what all its VMs do.
func BenchmarkOVirtPoll(b *testing.B) {
	for _, vms := range []int{500, 5000} {
		compare(b, contenders{ours: harness.Binary(b, "outrigger")}, 1, func(b *testing.B, _ string) []figure {
			engine := harness.StartOVirt(b, ovirtsim.Timing{Clone: time.Hour, Latency: ovirtLatency})
			engine.AddMembers(harness.OVirtCluster, "web", vms-1)
			provider := harness.Serve(b, engine.ConfigFlag(ovirtSettings))

			began := time.Now()
			growOVirt(b, provider, 1)
			increase := time.Since(began)
			calls, polls := engine.Calls(), engine.Calls(ovirtsim.ListVMs)
			time.Sleep(10 * time.Second) // the clone keeps the group busy
			return []figure{
				seconds(fmt.Sprintf("An increase in an oVirt group of %s VMs", figure{value: float64(vms)}), increase),
				{"Calls for each later poll", float64(engine.Calls()-calls) / float64(engine.Calls(ovirtsim.ListVMs)-polls), ""},
			}
		})
	}
}
