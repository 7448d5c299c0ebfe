//go:build e2e

package e2e

import (
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal/redfishsim"
	"github.com/outrigger-autoscaler/outrigger/providers/machineset/machinesim"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt/ovirtsim"
)

const (
	autoscalerPod = "outrigger-autoscaler"
	// The labels of a group's Nodes name its pool.
	awsPool, ovirtPool, rackPool, setPool = "web", "vms", "rack", "workers"
)

// site is an example installed in a cluster, with a simulator for each piece of infrastructure that the examples name.
type site struct {
	*harness.Release
	t   *testing.T
	aws account
}

func prodGroup(name string) awssim.Group {
	return awssim.Group{Name: name, Max: 3, Tags: map[string]string{labelTag + "pool": name, "k8s.io/cluster-autoscaler/prod": "owned"}}
}

func booted(name, providerID, pool string) harness.Machine {
	return harness.Machine{Name: name, ProviderID: providerID, Labels: map[string]string{"pool": pool}, Capacity: nodeCapacity, Allocatable: nodeAllocatable}
}

// startSite has no machine API unless the set has a name.
func startSite(t *testing.T, example string, set machinesim.Set, helmArgs ...string) site {
	cluster, aws := harness.StartCluster(t), startAccount(t, prodGroup(awsPool))
	engine, rack := ovirtsim.New(ovirtsim.Timing{}), redfishsim.New()
	engineServer, bmcServer := httptest.NewTLSServer(engine), httptest.NewTLSServer(rack)
	t.Cleanup(engineServer.Close)
	t.Cleanup(bmcServer.Close)
	rack.Add(redfishsim.Host{Name: "metal-1", BMC: bmcServer.Listener.Addr().String()})
	ofSet := startSet(t, cluster, set)
	cluster.StartKubelets(func() []harness.Machine {
		machines := slices.Concat(aws.machines(awssim.Instance.ProviderID)(), ofSet())
		for _, vm := range engine.VMs() {
			if vm.Status == "up" {
				machines = append(machines, booted(vm.Name, vm.ProviderID(), ovirtPool))
			}
		}
		if rack.State("metal-1").Up {
			machines = append(machines, booted("metal-1", "baremetal://metal-1", rackPool))
		}
		// This one has room only for the pods that are evicted.
		small := resources("1", "1Gi", "29")
		return append(machines, harness.Machine{Name: "control-plane", ProviderID: "static://control-plane", Capacity: small, Allocatable: small})
	})

	release := cluster.Install(example, helmArgs...)
	release.Env = []string{"AWS_ENDPOINT_URL=" + aws.URL}
	release.Hosts = strings.NewReplacer("https://engine.example.com", engineServer.URL, "bmc-1.example.com", bmcServer.Listener.Addr().String())
	release.AddSecret("ovirt", map[string]string{
		"password": ovirtsim.Password, "ca.crt": harness.CertificatePEM(t, engineServer.Certificate()), "join.yaml": "#cloud-config\nruncmd: [join]\n",
	})
	release.AddSecret("bmc", map[string]string{
		"username": redfishsim.Username, "password": redfishsim.Password, "ca.crt": harness.CertificatePEM(t, bmcServer.Certificate()),
	})
	return site{release, t, aws}
}

// startSet gives the booted machines of a set.
func startSet(t *testing.T, cluster *harness.Cluster, set machinesim.Set) func() []harness.Machine {
	if set.Name == "" {
		return func() []harness.Machine { return nil }
	}
	cluster.Kubectl("create", "namespace", "openshift-machine-api")
	set.Max, set.Cluster, set.Annotations = 3, "prod", map[string]string{"capacity.cluster-autoscaler.kubernetes.io/labels": "pool=" + setPool}
	controller := cluster.StartMachineController(set.API, set)
	var last []harness.Machine
	return func() []harness.Machine {
		if machines, err := controller.Machines(set.Name); err == nil {
			last = nil
			for _, m := range machines {
				if m.Node != "" {
					last = append(last, booted(m.Node, m.ProviderID, setPool))
				}
			}
		}
		return last
	}
}

func (s site) waitForNodes(pool string, count int) (nodes []corev1.Node) {
	s.t.Helper()
	harness.Eventually(s.t, func(t *assert.CollectT) {
		list, err := s.CoreV1().Nodes().List(s.t.Context(), metav1.ListOptions{LabelSelector: "pool=" + pool})
		require.NoError(t, err)
		nodes = list.Items
		assert.Equal(t, count, len(nodes), "Nodes of %s", pool)
	})
	return nodes
}
