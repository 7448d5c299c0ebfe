package baremetal_test

import (
	"fmt"
	"net/http"
	"path"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal/redfishsim"
	"github.com/outrigger-autoscaler/outrigger/providers/fleet/fleettest"
	"github.com/outrigger-autoscaler/outrigger/server/conformance"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

const (
	rack       = "rack"
	settleTime = 2 * time.Minute
)

var vendors = map[string]redfishsim.Vendor{"Dell": redfishsim.Dell, "Supermicro": redfishsim.Supermicro, "OpenBMC": redfishsim.OpenBMC, "iLO 4": redfishsim.ILO4}

// site is simulated hosts, the cluster that they join, and the config that lists them.
type site struct {
	*redfishsim.Sim
	t         *testing.T
	nodes     *fleettest.Cluster
	cluster   providers.Cluster
	transport http.RoundTripper
	settings  baremetal.Config
}

func newSite(t *testing.T) *site {
	s := &site{Sim: redfishsim.New(), t: t, nodes: &fleettest.Cluster{}}
	s.cluster, s.transport = s.Join(s.nodes), s.Sim
	s.settings.Credentials = &baremetal.Credentials{Fixed: &baremetal.Login{Username: redfishsim.Username, Password: redfishsim.Password}}
	return s
}

func onSite(t *testing.T, test func(t *testing.T, s *site)) {
	synctest.Test(t, func(t *testing.T) { test(t, newSite(t)) })
}

func address(t *testing.T, text string) (parsed baremetal.Address) {
	t.Helper()
	require.NoError(t, parsed.UnmarshalText([]byte(text)))
	return parsed
}

func (s *site) group(name string) *baremetal.GroupConfig {
	for i := range s.settings.Groups {
		if s.settings.Groups[i].Name == name {
			return &s.settings.Groups[i]
		}
	}
	s.settings.Groups = append(s.settings.Groups, baremetal.GroupConfig{Name: name})
	return s.group(name)
}

// list puts a host in the config. The result is valid until the next one is listed.
func (s *site) list(group, name, bmc string) *baremetal.HostConfig {
	g := s.group(group)
	g.Hosts = append(g.Hosts, baremetal.HostConfig{Name: name, BMC: address(s.t, bmc)})
	return &g.Hosts[len(g.Hosts)-1]
}

func (s *site) add(host redfishsim.Host) *baremetal.HostConfig {
	return s.list(rack, host.Name, s.Add(host))
}

// addOff and addOn add plain hosts to the rack.
func (s *site) addOff(names ...string) {
	for _, name := range names {
		s.add(redfishsim.Host{Name: name})
	}
}

func (s *site) addOn(names ...string) {
	for _, name := range names {
		s.add(redfishsim.Host{Name: name, On: true})
	}
}

func (s *site) Backend() groups.Backend {
	settings := s.settings
	settings.Transport = s.transport
	provider, err := baremetal.Connect(s.t.Context(), settings, "", "", s.cluster)
	require.NoError(s.t, err)
	return groups.Backend{Name: "baremetal", Provider: provider}
}

func (s *site) serve() *servertest.Server {
	server := servertest.Serve(s.t, s.Backend())
	server.Pass(time.Second)
	return server
}

func (s *site) Machines(group string) (ids []string) {
	for _, host := range s.group(group).Hosts {
		if s.State(host.Name).On {
			ids = append(ids, id(host.Name))
		}
	}
	return ids
}

func (s *site) poweredOn() (names []string) {
	for _, host := range s.States() {
		if host.On {
			names = append(names, host.Name)
		}
	}
	return names
}

func (s *site) editNode(name string, edit func(*corev1.Node)) {
	node := s.nodes.Node(name)
	edit(node)
	s.nodes.Put(node)
}

// drain marks a Node as the autoscaler does before it deletes one.
func (s *site) drain(name string) {
	s.editNode(name, func(node *corev1.Node) {
		node.Spec.Unschedulable = true
		node.Spec.Taints = []corev1.Taint{{Key: "ToBeDeletedByClusterAutoscaler", Effect: corev1.TaintEffectNoSchedule}}
	})
}

func id(name string) string { return "baremetal://" + name }

func TestConformance(t *testing.T) {
	for name, vendor := range vendors {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			conformance.Run(t, func(t *testing.T, specs ...conformance.Spec) conformance.Infrastructure {
				s := newSite(t)
				s.cluster = s.nodes // the suite's new machines have no Node
				for _, spec := range specs {
					s.group(spec.Name).Min, s.group(spec.Name).Max = spec.Min, &spec.Max
					for i := range spec.Max + 1 {
						host := redfishsim.Host{
							Name: fmt.Sprintf("%s-%d", path.Base(spec.Name), i), Vendor: vendor, On: i < spec.Size,
							PowerOnTime: conformance.SlowTime, ShutdownTime: conformance.SlowTime,
						}
						if vendor == redfishsim.OpenBMC && spec.Size == 0 {
							host.Vendor = redfishsim.Dell // nothing could tell the size of a group of these that has never run
						}
						if s.list(spec.Name, host.Name, s.Add(host)); host.On {
							node := s.State(host.Name).Node()
							node.Status.Conditions = nil // so that every template is computed
							s.nodes.Put(node)
						}
					}
				}
				return s
			})
		})
	}
}
