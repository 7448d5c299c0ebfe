//go:build bench

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal/redfishsim"
	"github.com/outrigger-autoscaler/outrigger/providers/machineset/machinesim"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt/ovirtsim"
)

const (
	ovirtLatency, bmcLatency = 50 * time.Millisecond, 200 * time.Millisecond
	// declared is in the settings of at least each site's first group, for an edit to change.
	declared = "labels: {edition: first}"
)

// A site is infrastructure whose groups each have the same number of running machines, and room for more.
type site struct {
	// config is the path of a file with the back end's section.
	config string
	// cluster is nil if the server has no access to one.
	cluster *harness.Cluster
	// calls counts the requests that the infrastructure has had.
	calls func() int
}

func (s site) flags() []string {
	if s.cluster == nil {
		return []string{"--config=" + s.config}
	}
	return []string{"--config=" + s.config, "--kubeconfig=" + s.cluster.Kubeconfig}
}

func writeConfig(b *testing.B, section string, values ...any) string {
	return harness.WriteFile(b, "outrigger.yaml", "backends:\n  - "+fmt.Sprintf(section, values...)+"\n")
}

// register makes a Node for each name, with its providerID.
func register(b *testing.B, cluster *harness.Cluster, providerIDs map[string]string) {
	var creates errgroup.Group
	creates.SetLimit(8)
	for name, providerID := range providerIDs {
		node := newNode(name, 0, "2", "7Gi", "110")
		node.Spec.ProviderID = providerID
		creates.Go(func() error {
			_, err := cluster.CoreV1().Nodes().Create(b.Context(), node, metav1.CreateOptions{})
			return err
		})
	}
	require.NoError(b, creates.Wait())
}

func awsSite(b *testing.B, groups, size int) site {
	aws := startAccount(b, groups, size)
	return site{calls: func() int { return aws.Calls() }, config: writeConfig(b,
		"aws: {endpoints: {autoscaling: %[1]q, ec2: %[1]q, eks: %[1]q, sts: %[1]q}, discover: [{tags: {%s: ''}}], groups: [{name: %s, %s}]}",
		aws.URL, enabledTag, groupName(0), declared)}
}

func ovirtSite(b *testing.B, groups, size int) site {
	engine := harness.StartOVirt(b, ovirtsim.Timing{Clone: 2 * time.Second, Boot: time.Minute, Shutdown: time.Minute, Latency: ovirtLatency})
	var pools []string
	nodes := map[string]string{}
	for i := range groups {
		pools = append(pools, fmt.Sprintf("{name: %s, max: %d, cluster: Default, template: node, %s}", groupName(i), 2*size, declared))
		for _, vm := range engine.AddMembers(harness.OVirtCluster, groupName(i), size) {
			nodes[vm.Name] = vm.ProviderID()
		}
	}
	s := site{cluster: harness.StartCluster(b), calls: func() int { return engine.Calls() }}
	s.config = strings.TrimPrefix(engine.ConfigFlag("groups: ["+strings.Join(pools, ", ")+"]"), "--config=")
	register(b, s.cluster, nodes)
	return s
}

func hostName(i int) string { return fmt.Sprint("host-", i) }

// startRacks gives each group twice its size in hosts, each with a BMC over TLS.
func startRacks(b *testing.B, sim *redfishsim.Sim, groups, size int) site {
	var racks []string
	nodes := map[string]string{}
	for i := range groups {
		var entries []string
		for j := range 2 * size {
			host := redfishsim.Host{Name: hostName(2*size*i + j), On: j < size, ShutdownTime: time.Minute}
			if entries = append(entries, harness.StartRedfish(b, sim, host)); host.On {
				nodes[host.Name] = "baremetal://" + host.Name
			}
		}
		racks = append(racks, fmt.Sprintf("{name: %s, %s, hosts: [%s]}", groupName(i), declared, strings.Join(entries, ", ")))
	}
	sim.SetLatency(bmcLatency)
	s := site{
		cluster: harness.StartCluster(b),
		config:  writeConfig(b, "baremetal: {credentials: {directory: %q}, groups: [%s]}", harness.BMCSecret(b), strings.Join(racks, ", ")),
		calls: func() (count int) {
			for _, host := range sim.States() {
				count += host.Requests
			}
			return count
		},
	}
	register(b, s.cluster, nodes)
	return s
}

func baremetalSite(b *testing.B, groups, size int) site {
	return startRacks(b, redfishsim.New(), groups, size)
}

func setName(i int) string { return harness.MachineNamespace + "/" + groupName(i) }

// startSets puts the sets on a real API server. Their controller stands still.
func startSets(b *testing.B, groups, size int) (site, *machinesim.Controller) {
	cluster := harness.StartCluster(b)
	controller := cluster.StartMachineController(machinesim.OpenShift)
	controller.Hold(true)
	nodes := map[string]string{}
	for i := range groups {
		require.NoError(b, controller.AddSet(machinesim.Set{Name: setName(i), API: machinesim.OpenShift, Max: 2 * size, Replicas: size}))
		machines, err := controller.Machines(setName(i))
		require.NoError(b, err)
		for _, m := range machines {
			nodes[m.Node] = m.ProviderID
		}
	}
	register(b, cluster, nodes)
	before := machineRequests(b, cluster)
	return site{
		cluster: cluster, config: writeConfig(b, "machineset: {groups: [{name: %s, %s}]}", setName(0), declared),
		calls: func() int { return machineRequests(b, cluster) - before },
	}, controller
}

func machineSetSite(b *testing.B, groups, size int) site {
	s, _ := startSets(b, groups, size)
	return s
}
