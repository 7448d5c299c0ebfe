package baremetal_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal/redfishsim"
)

func TestCapacityIsDeclaredOrRememberedOrRead(t *testing.T) {
	for name, vendor := range vendors {
		t.Run(name, func(t *testing.T) {
			onSite(t, func(t *testing.T, s *site) {
				s.add(redfishsim.Host{Name: "a", Vendor: vendor, Threads: 48, On: true})
				s.SetFaults("a", redfishsim.Faults{NeverBoots: true})
				server := s.serve()
				read := server.Template(rack)
				assert.Equal(t, "48", read.Status.Capacity.Cpu().String())
				assert.Equal(t, "60620Mi", read.Status.Capacity.Memory().String())
				assert.Equal(t, "amd64", read.Labels[corev1.LabelArchStable])

				s.SetFaults("a", redfishsim.Faults{})
				server.Pass(settleTime)
				require.NoError(t, server.Delete(rack, id("a")))
				server.Pass(settleTime)
				require.Nil(t, s.nodes.Node("a"))
				server.Stop()
				server = s.serve()
				assert.Equal(t, "63201Mi", new(server.Template(rack).Status.Allocatable[corev1.ResourceMemory]).String())
				assert.Equal(t, [2]int{0, 1}, server.Bounds()[rack])
				server.Stop()

				s.group(rack).Resources = map[corev1.ResourceName]providers.Quantity{corev1.ResourceMemory: {Quantity: resource.MustParse("50Gi")}}
				declared := s.serve().Template(rack).Status.Allocatable
				assert.Equal(t, "50Gi", declared.Memory().String())
				assert.Equal(t, "47900m", declared.Cpu().String())
			})
		})
	}
}

func TestAMixedGroupPromisesItsSmallestHost(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.add(redfishsim.Host{Name: "large", Threads: 64, MemoryGiB: 256, On: true, ARM: true})
		s.add(redfishsim.Host{Name: "small", Threads: 8, MemoryGiB: 32, Vendor: redfishsim.Supermicro, ARM: true})
		s.add(redfishsim.Host{Name: "tiny", Threads: 2, MemoryGiB: 4}).Maintenance = true
		server := s.serve()
		server.Pass(settleTime)
		template := server.Template(rack)
		assert.Equal(t, "8", template.Status.Capacity.Cpu().String())
		assert.Equal(t, "30251Mi", template.Status.Capacity.Memory().String())
		assert.Equal(t, "arm64", template.Labels[corev1.LabelArchStable])
	})
}

func TestAHostLearnsFromAnotherOfItsHardware(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.addOn("a")
		s.addOff("b")
		server := s.serve()
		server.Pass(settleTime)
		assert.Equal(t, "63201Mi", new(server.Template(rack).Status.Allocatable[corev1.ResourceMemory]).String())
	})
}

func TestAGroupOfUnknownSizeSaysWhatToDeclare(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.add(redfishsim.Host{Name: "a", Vendor: redfishsim.OpenBMC})
		require.ErrorContains(t, s.serve().Increase(rack, 1), "declare the resources cpu and memory")
	})
}

func TestANewNodeWithoutItsDeviceYetDoesNotEraseTheRecordOfIt(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		const gpu = "nvidia.com/gpu"
		s.addOn("a")
		server := s.serve()
		s.editNode("a", func(node *corev1.Node) {
			node.Status.Capacity[gpu], node.Status.Allocatable[gpu] = resource.MustParse("1"), resource.MustParse("1")
		})
		server.Pass(settleTime)
		again := s.State("a").Node()
		again.CreationTimestamp.Time = time.Now()
		s.nodes.Put(again)
		server.Pass(settleTime)
		assert.Contains(t, server.Template(rack).Status.Allocatable, corev1.ResourceName(gpu))
		server.Pass(time.Hour)
		assert.NotContains(t, server.Template(rack).Status.Allocatable, corev1.ResourceName(gpu))
	})
}
