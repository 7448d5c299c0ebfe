package machineset_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/machineset"
	"github.com/outrigger-autoscaler/outrigger/providers/machineset/machinesim"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

// assertSize takes nominal memory, of which the kernel keeps 7.5%.
func assertSize(t *testing.T, node *corev1.Node, cores, gibibytes int64) {
	t.Helper()
	assert.Equal(t, cores, node.Status.Capacity.Cpu().Value())
	assert.InEpsilon(t, 0.925*float64(gibibytes<<30), node.Status.Capacity.Memory().Value(), 0.01)
}

func TestOpenShiftSizes(t *testing.T) {
	const older = "machine.openshift.io/"
	cloud := fields{"instanceType": "m5.2xlarge"}
	for name, set := range map[string]machinesim.Set{
		"oVirt":           {ProviderSpec: fields{"cpu": fields{"sockets": 2, "cores": 2, "threads": 2}, "memory_mb": 32768, "guaranteed_memory_mb": 1024}},
		"vSphere":         {ProviderSpec: fields{"numCPUs": 8, "memoryMiB": 32768}},
		"annotations":     {ProviderSpec: cloud, Annotations: map[string]string{capacity + "cpu": "8", capacity + "memory": " 32 GiB"}},
		"older spelling":  {ProviderSpec: cloud, Annotations: map[string]string{older + "vCPU": "8", older + "memoryMb": "32768", older + "GPU": "0"}},
		"the newer wins":  {Annotations: map[string]string{older + "vCPU": "2", capacity + "CPU": "8", older + "memoryMB": "32768"}},
		"one in bad form": {Annotations: map[string]string{capacity + "cpu": "8", capacity + "memory": "32768", older + "memoryMb": "32768"}},
	} {
		t.Run(name, func(t *testing.T) {
			inOpenShift(t, func(t *testing.T, c cluster) {
				set.Name, set.Max = workers, 3
				c.add(set)
				node := c.serve().Template(workers)
				assertSize(t, node, 8, 32)
				assert.NotContains(t, node.Status.Capacity, corev1.ResourceName("nvidia.com/gpu"))
			})
		})
	}
}

func TestLabelsTaintsAndDevices(t *testing.T) {
	inOpenShift(t, func(t *testing.T, c cluster) {
		c.add(machinesim.Set{Name: workers, Max: 3, Annotations: map[string]string{
			capacity + "labels": "kubernetes.io/arch=arm64, tier = gold,\nnot a key=x,", capacity + "taints": "gpu:noschedule",
			capacity + "gpu-count": "2", capacity + "gpu-type": "amd.com/gpu", capacity + "maxPods": "250",
			"machine.openshift.io/autoscaling-options-scaledownunneededtime": "soon",
		}})
		c.must(c.PatchSet(workers, fields{"spec": fields{"template": fields{
			"metadata": fields{"labels": fields{"machine.openshift.io/cluster-api-machine-role": "worker"}},
			"spec":     fields{"metadata": fields{"labels": fields{"pool": "a"}}, "taints": []fields{{"key": "infra", "effect": "NoExecute"}}},
		}}}))
		settings := machineset.Config{Groups: []machineset.GroupConfig{{Name: workers, Declared: providers.Declared{Labels: map[string]string{"tier": "file"}}}}}
		s := servertest.Serve(t, c.backend(settings, ""))
		node := s.Template(workers)
		delete(node.Labels, corev1.LabelHostname)
		assert.Equal(t, map[string]string{"kubernetes.io/os": "linux", "kubernetes.io/arch": "arm64", "node-role.kubernetes.io/worker": "", "pool": "a", "tier": "file"}, node.Labels)
		assert.Equal(t, []corev1.Taint{{Key: "infra", Effect: "NoExecute"}, {Key: "gpu", Effect: "NoSchedule"}}, node.Spec.Taints)
		assert.EqualValues(t, 2, node.Status.Allocatable.Name("amd.com/gpu", "").Value())
		assert.EqualValues(t, 250, node.Status.Allocatable.Pods().Value())
		assert.Contains(t, s.Warnings(workers), `"not a key"`)
		assert.Contains(t, s.Warnings(workers), `"soon"`)
	})
}

func TestTheInfrastructureTemplateGivesTheSize(t *testing.T) {
	inClusterAPI(t, func(t *testing.T, c cluster) {
		c.add(machinesim.Set{Name: workers, Deployment: true, Max: 3, Capacity: map[string]string{}})
		c.must(c.PatchSet(workers, fields{"spec": fields{"template": fields{"metadata": fields{"labels": fields{"a.node.cluster.x-k8s.io/pool": "a", "own": "b"}}}}}))
		s := c.serve()
		assert.Equal(t, [2]int{0, 0}, s.Bounds()[workers])

		c.must(c.Patch(machinesim.MachineTemplates, namespace, "workers", fields{"status": fields{
			"capacity": fields{"cpu": 16, "memory": 64 << 30}, "nodeInfo": fields{"architecture": "arm64"},
		}}))
		s.Pass(time.Second)
		node := s.Template(workers)
		assertSize(t, node, 16, 64)
		assert.Subset(t, node.Labels, map[string]string{corev1.LabelArchStable: "arm64", "a.node.cluster.x-k8s.io/pool": "a"})
		assert.NotContains(t, node.Labels, "own")
	})
}

func TestABareMetalSetPromisesWhatEveryFreeHostHas(t *testing.T) {
	inOpenShift(t, func(t *testing.T, c cluster) {
		for name, h := range map[string]struct {
			rack, consumer   string
			cores, gibibytes int
		}{"wide": {"a", "", 64, 128}, "deep": {"a", "", 32, 256}, "taken": {"a", "someone", 8, 8}, "elsewhere": {"b", "", 4, 4}, "uninspected": {"a", "", 0, 0}} {
			c.must(c.Create(machinesim.BareMetalHosts, namespace, name, fields{
				"metadata": fields{"labels": fields{"rack": h.rack}}, "spec": fields{"consumerRef": fields{"name": h.consumer}},
				"status": fields{"hardware": fields{"cpu": fields{"count": h.cores, "arch": "aarch64"}, "ramMebibytes": h.gibibytes << 10}},
			}))
		}
		c.add(machinesim.Set{Name: workers, Max: 3, ProviderSpec: fields{
			"kind": "BareMetalMachineProviderSpec", "hostSelector": fields{"matchExpressions": []fields{{"key": "rack", "operator": "In", "values": []string{"a"}}}},
		}})
		node := c.serve().Template(workers)
		assertSize(t, node, 32, 128)
		assert.Equal(t, "arm64", node.Labels[corev1.LabelArchStable])
	})
}

func TestASetWithNoSizeSaysWhatToAdd(t *testing.T) {
	for _, spec := range []fields{{"instance_type_id": "large", "memory_mb": 1024}, {"cpu": "four"}, {"kind": "BareMetalMachineProviderSpec"}} {
		inOpenShift(t, func(t *testing.T, c cluster) {
			c.add(machinesim.Set{Name: workers, Max: 3, ProviderSpec: spec})
			c.add(machinesim.Set{Name: other, Max: 3})
			s := c.serve()
			assert.Contains(t, s.Warnings(workers), capacity+"cpu and "+capacity+"memory")
			servertest.RequireCode(t, codes.FailedPrecondition, s.Increase(workers, 1))
			require.NoError(t, s.Increase(other, 1))
		})
	}
}
