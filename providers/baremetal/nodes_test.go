package baremetal_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/outrigger-autoscaler/outrigger/providers/baremetal/redfishsim"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

const dellUUID = "4c4c4544-004c-4410-8058-c6c04f443533"

func node(name, providerID, systemUUID string) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.NodeSpec{ProviderID: providerID},
		Status: corev1.NodeStatus{NodeInfo: corev1.NodeSystemInfo{SystemUUID: systemUUID}},
	}
}

func TestAHostIsRecognised(t *testing.T) {
	const metal3, openShift = "metal3://metal/bmh-a/machine-a", "baremetalhost:///openshift-machine-api/a/0c1b"
	for name, c := range map[string]struct {
		node                       *corev1.Node
		providerID, nodeName, want string
	}{
		"by the default providerID":    {node: node("n", "baremetal://A", ""), want: "baremetal://A"},
		"by a Metal3 providerID":       {node: node("n", metal3, ""), providerID: metal3, want: metal3},
		"by an OpenShift providerID":   {node: node("n", openShift, ""), providerID: openShift, want: openShift},
		"by name":                      {node: node("a", "", ""), want: id("a")},
		"by name, with a providerID":   {node: node("a", "", ""), providerID: metal3, want: metal3},
		"by name, keeping its own":     {node: node("a", "k3s://a", ""), want: "k3s://a"},
		"by a configured name":         {node: node("n.example.com", "", ""), nodeName: "N.example.com", want: id("a")},
		"by UUID":                      {node: node("n", "", "4C4C4544-004C-4410-8058-C6C04F443533"), want: id("a")},
		"by UUID, with fields swapped": {node: node("n", "", "44454c4c-4c00-1044-8058-c6c04f443533"), want: id("a")},
		"by UUID, reversed":            {node: node("n", "", "3335444f-c0c6-5880-4410-004c4c4c4544"), want: id("a")},
	} {
		t.Run(name, func(t *testing.T) {
			onSite(t, func(t *testing.T, s *site) {
				s.cluster = s.nodes
				host := s.add(redfishsim.Host{Name: "a", UUID: dellUUID, On: true})
				host.ProviderID, host.NodeName = c.providerID, c.nodeName
				s.nodes.Put(c.node)
				server := s.serve()
				server.Pass(settleTime)
				assert.Equal(t, c.want, s.nodes.Node(c.node.Name).Spec.ProviderID)
				assert.Equal(t, []string{c.want}, server.Running(rack))
				assert.Equal(t, rack, server.Owner(c.want))

				servertest.RequireCode(t, codes.FailedPrecondition, server.DeleteMadeUp(rack, "unregistered", c.want))
				require.NoError(t, server.Delete(rack, c.want))
				server.Pass(settleTime)
				assert.Empty(t, s.poweredOn())
				assert.Nil(t, s.nodes.Node(c.node.Name))
			})
		})
	}
}

func TestAnUncertainMatchChangesNothing(t *testing.T) {
	for name, nodes := range map[string][]*corev1.Node{
		"two Nodes have its UUID":    {node("m", "", dellUUID), node("n", "", dellUUID)},
		"its name with another UUID": {node("a", "", "11111111-2222-3333-4444-555555555555")},
		"its name in some domain":    {node("a.example.com", "", "")},
	} {
		t.Run(name, func(t *testing.T) {
			onSite(t, func(t *testing.T, s *site) {
				s.cluster = s.nodes
				s.add(redfishsim.Host{Name: "a", UUID: dellUUID})
				server := s.serve()
				require.NoError(t, server.Increase(rack, 1))
				for _, node := range nodes {
					s.nodes.Put(node)
				}
				server.Pass(20 * time.Minute)
				servertest.RequireCode(t, codes.FailedPrecondition, server.DeleteMadeUp(rack, "unregistered", id("a")))
				assert.Contains(t, server.Warnings(rack), "a may be Node "+nodes[0].Name)
				for _, node := range nodes {
					assert.Empty(t, s.nodes.Node(node.Name).Spec.ProviderID)
				}
			})
		})
	}
}

func TestSwappedBMCAddressesPowerNothingOff(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		a, b := s.Add(redfishsim.Host{Name: "a", On: true}), s.Add(redfishsim.Host{Name: "b", On: true})
		s.list(rack, "a", b)
		s.list(rack, "b", a)
		for _, host := range s.States() {
			s.nodes.Put(node(host.Name, id(host.Name), host.UUID))
		}
		server := s.serve()
		s.drain("a")
		servertest.RequireCode(t, codes.FailedPrecondition, server.Delete(rack, id("a")))
		server.Pass(settleTime)
		assert.Equal(t, []string{"a", "b"}, s.poweredOn())
		assert.Contains(t, server.Warnings(rack), "a has the BMC of Node b")
	})
}

func TestAHostThatSomeoneElsePoweredOffKeepsItsNode(t *testing.T) {
	for name, poweredByUs := range map[string]bool{"found on": false, "powered on by us": true} {
		t.Run(name, func(t *testing.T) {
			onSite(t, func(t *testing.T, s *site) {
				s.add(redfishsim.Host{Name: "a", On: !poweredByUs})
				server := s.serve()
				if poweredByUs {
					require.NoError(t, server.Increase(rack, 1))
				}
				server.Pass(settleTime)
				s.editNode("a", func(node *corev1.Node) {
					node.Labels, node.Spec.Unschedulable = map[string]string{"set": "by-hand"}, true
				})
				before := s.nodes.Node("a")
				s.SetPower("a", false)
				server.Pass(time.Hour)
				assert.Equal(t, before, s.nodes.Node("a"))
				assert.Empty(t, s.poweredOn())
				assert.Zero(t, server.Target(rack))
				assert.Contains(t, server.Warnings(rack), "a is no spare while its Node is cordoned")
				servertest.RequireCode(t, codes.FailedPrecondition, server.Increase(rack, 1))

				s.editNode("a", func(node *corev1.Node) { node.Spec.Unschedulable = false })
				require.NoError(t, server.Increase(rack, 1))
				server.Pass(settleTime)
				assert.Equal(t, []string{id("a")}, server.Running(rack))
				assert.Equal(t, before.Labels, s.nodes.Node("a").Labels)
			})
		})
	}
}

func TestTheNodeOfAHostThatIsOffGetsItsProviderID(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.cluster = s.nodes
		s.addOff("a")
		s.nodes.Put(node("a", "", ""))
		server := s.serve()
		server.Pass(settleTime)
		assert.Equal(t, id("a"), s.nodes.Node("a").Spec.ProviderID)
		assert.Zero(t, server.Target(rack))
		assert.Empty(t, s.State("a").Resets)
	})
}
