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
		one, hundred := timeToStart(1), timeToStart(100)
		return []figure{
			{"oVirt: starting 100 VMs, against 1", float64(hundred) / float64(one), "times"},
			milliseconds("oVirt: starting 1 VM that clones in 2 s", one), milliseconds("oVirt: starting 100 such VMs", hundred),
		}
	})
}

func BenchmarkOVirtPoll(b *testing.B) {
	for _, scene := range []struct{ all, ours int }{{5, 5}, {5000, 500}, {5000, 5000}} {
		compare(b, contenders{ours: harness.Binary(b, "outrigger")}, 1, func(b *testing.B, _ string) []figure {
			engine := harness.StartOVirt(b, ovirtsim.Timing{Clone: time.Hour, Latency: ovirtLatency})
			engine.AddMembers(harness.OVirtCluster, "web", scene.ours-1)
			engine.AddMembers("other", "web", scene.all-scene.ours+1)
			provider := harness.Serve(b, engine.ConfigFlag(ovirtSettings))
			first := engine.Calls()

			began := time.Now()
			growOVirt(b, provider, 1)
			increase := time.Since(began)
			calls, polls := engine.Calls(), engine.Calls(ovirtsim.ListVMs)
			time.Sleep(10 * time.Second) // the clone keeps the group busy
			name := fmt.Sprintf("oVirt, %d VMs, %d ours: ", scene.all, scene.ours)
			return []figure{
				{name + "each later poll", float64(engine.Calls()-calls) / float64(engine.Calls(ovirtsim.ListVMs)-polls), "calls"},
				{name + "login and first poll", float64(first), "calls"},
				milliseconds(name+"an increase", increase),
			}
		})
	}
}
