//go:build e2e && soak

package e2e

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal/redfishsim"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt/ovirtsim"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

var soakTime = flag.Duration("soak", 20*time.Minute, "how long TestSoak churns")

// allowance is how far a gauge may rise from the second quarter of the soak to the last. The first is the warm-up.
var allowance = map[string]float64{
	"go_goroutines":    5,
	"process_open_fds": 3,
	// The collector's goal is twice the live heap.
	"go_memstats_next_gc_bytes":     3 << 20,
	"process_resident_memory_bytes": 8 << 20,
}

// TestSoak grows three back ends from nothing and empties them again, over and over, with new names and some faults each time.
func TestSoak(t *testing.T) {
	aws := startAccount(t, awssim.Group{Name: "web-a", Max: 6, BootTime: time.Second}, awssim.Group{Name: "web-b", Max: 6, BootTime: time.Second})
	engine, rack := harness.StartOVirt(t, ovirtTiming), redfishsim.New()
	var hosts []string
	for i := range 3 {
		hosts = append(hosts, harness.StartRedfish(t, rack, redfishsim.Host{Name: fmt.Sprint("metal-", i), Vendor: redfishsim.Supermicro, MemoryGiB: 8, BootTime: time.Second}))
	}
	machines := func() []harness.Machine {
		machines := aws.machines(awssim.Instance.ProviderID)()
		for _, vm := range engine.VMs() {
			if vm.Status == "up" {
				machines = append(machines, harness.Machine{Name: vm.Name, Capacity: nodeCapacity, Allocatable: nodeAllocatable})
			}
		}
		for _, host := range rack.States() {
			if size := host.Node().Status; host.Up {
				machines = append(machines, harness.Machine{Name: host.Name, Capacity: size.Capacity, Allocatable: size.Allocatable})
			}
		}
		return machines
	}
	cluster := startCoreCluster(t, machines)
	servers := []*harness.Provider{
		harness.Serve(t, aws.config(), "--kubeconfig="+cluster.Kubeconfig),
		harness.Serve(t, engine.ConfigFlag("groups: [{name: vms, max: 5, cluster: Default, template: node}]"), "--kubeconfig="+cluster.Kubeconfig),
		harness.Serve(t, rackFlags(t, cluster.Cluster, hosts...)...),
	}
	core := cluster.StartCore(servers, "--max-drain-parallelism=5", "--max-scale-down-parallelism=20", "--initial-node-group-backoff-duration=2s", "--max-node-group-backoff-duration=4s")
	pages := map[string]string{"core": core.MetricsURL(), "aws": servers[0].MetricsURL + "/metrics", "ovirt": servers[1].MetricsURL + "/metrics", "rack": servers[2].MetricsURL + "/metrics"}

	const capacity = 20
	samples, rounds := map[[2]string][]float64{}, 0
	for began := time.Now(); time.Since(began) < *soakTime; rounds++ {
		engine.ExpireTokens()
		engine.LoseReplies(ovirtsim.Create, 1)
		aws.LoseReply("SetDesiredCapacity")
		// A Node of any kind takes one large pod. The small ones are left to be drained.
		large, small := kube.Pod(fmt.Sprint("large-", rounds), "1", "5Gi"), kube.Pod(fmt.Sprint("small-", rounds), "100m", "100Mi")
		cluster.deploy(capacity, large)
		cluster.awaitRunning(large, capacity)
		cluster.deploy(4, small)
		cluster.awaitRunning(small, 4)
		for i, app := range []*corev1.Pod{large, small} {
			cluster.deploy(0, app)
			harness.Eventually(t, func(t *assert.CollectT) { assert.Len(t, machines(), 1-i) })
		}
		core.RunFor(2 * harness.ScanInterval)
		for process, url := range pages {
			for gauge, value := range gauges(t, url) {
				samples[[2]string{process, gauge}] = append(samples[[2]string{process, gauge}], value)
			}
		}
	}

	require.GreaterOrEqual(t, rounds, 8, "too few rounds to show a trend")
	t.Logf("%d rounds, each of %d machines", rounds, capacity)
	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
	for key, values := range samples {
		early, late := median(values[rounds/4:rounds/2]), median(values[rounds*3/4:])
		t.Logf("%-5s %-30s %9.0f -> %9.0f  %.0f", key[0], key[1], early, late, values)
		assert.LessOrEqual(t, late-early, allowance[key[1]], "growth of %s", key)
	}
}

func gauges(t *testing.T, url string) map[string]float64 {
	page, err := harness.Get(url)
	require.NoError(t, err)
	values := map[string]float64{}
	for line := range strings.Lines(page) {
		if name, text, _ := strings.Cut(strings.TrimSpace(line), " "); allowance[name] > 0 {
			values[name], err = strconv.ParseFloat(text, 64)
			require.NoError(t, err)
		}
	}
	require.Len(t, values, len(allowance))
	return values
}
