package ovirt_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/fleet/fleettest"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt/ovirtsim"
	"github.com/outrigger-autoscaler/outrigger/server/conformance"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

const (
	clusterName, workers = "prod", "workers"
	// settle is enough for any change to be finished and seen.
	settle = 5 * time.Minute
)

var timing = ovirtsim.Timing{Clone: 20 * time.Second, Boot: 40 * time.Second, Shutdown: 30 * time.Second}

// site is an engine, the settings that reach it, and perhaps a Kubernetes cluster.
type site struct {
	*ovirtsim.Sim
	t        *testing.T
	settings ovirt.Config
	cluster  providers.Cluster
}

func newSite(t *testing.T, groups ...ovirt.GroupConfig) *site {
	sim := ovirtsim.New(timing)
	return &site{Sim: sim, t: t, settings: sim.Config(groups...)}
}

// inSite has one group, which is empty.
func inSite(t *testing.T, test func(t *testing.T, e *site)) {
	synctest.Test(t, func(t *testing.T) { test(t, newSite(t, ovirt.GroupConfig{Name: workers, Max: 20})) })
}

// inSites runs a test for each of the cases.
func inSites[C any](t *testing.T, cases map[string]C, test func(t *testing.T, e *site, c C)) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { inSite(t, func(t *testing.T, e *site) { test(t, e, c) }) })
	}
}

func (e *site) group() *ovirt.GroupConfig { return &e.settings.Groups[0] }

func (e *site) withCluster() *fleettest.Cluster {
	cluster := &fleettest.Cluster{}
	e.cluster = cluster
	return cluster
}

func (e *site) Backend() groups.Backend {
	require.NoError(e.t, e.settings.Validate())
	provider, err := ovirt.Connect(e.t.Context(), e.settings, clusterName, "", e.cluster)
	require.NoError(e.t, err)
	return groups.Backend{Name: "ovirt", Provider: provider}
}

func (e *site) serve() *servertest.Server { return servertest.Serve(e.t, e.Backend()) }

// grown serves the group once it has made that many VMs.
func (e *site) grown(count int) (*servertest.Server, []ovirtsim.VM) {
	s := e.serve()
	require.NoError(e.t, s.Increase(workers, int32(count)))
	s.Pass(settle)
	require.Len(e.t, s.Running(workers), count)
	return s, e.Members(clusterName, workers)
}

func (e *site) Machines(group string) (ids []string) {
	for _, vm := range e.Members(clusterName, group) {
		if !strings.Contains(vm.Comment, "goal=stopping") {
			ids = append(ids, vm.ProviderID())
		}
	}
	return ids
}

func (e *site) SetOutage(on bool) {
	if e.Inject(ovirtsim.Faults{}); on {
		e.Inject(ovirtsim.Faults{Page: http.StatusServiceUnavailable})
	}
}

func (e *site) refuse(op ovirtsim.Op, refusal ovirtsim.Refusal) {
	e.Inject(ovirtsim.Faults{Refuse: map[ovirtsim.Op]ovirtsim.Refusal{op: refusal}})
}

func nodeOf(vm ovirtsim.VM, providerID string) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: vm.Name}, Spec: corev1.NodeSpec{ProviderID: providerID},
		Status: corev1.NodeStatus{
			NodeInfo:   corev1.NodeSystemInfo{SystemUUID: strings.ToUpper(vm.ID)},
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
}

func writeFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestConformance(t *testing.T) {
	for name, withCluster := range map[string]bool{"alone": false, "with a cluster": true} {
		t.Run(name, func(t *testing.T) {
			conformance.Run(t, func(t *testing.T, specs ...conformance.Spec) conformance.Infrastructure {
				var configs []ovirt.GroupConfig
				for _, spec := range specs {
					configs = append(configs, ovirt.GroupConfig{Name: spec.Name, Min: spec.Min, Max: spec.Max})
				}
				e := newSite(t, configs...)
				for _, spec := range specs {
					e.AddMembers(clusterName, spec.Name, spec.Size)
				}
				if withCluster {
					e.withCluster()
				}
				return e
			})
		})
	}
}
