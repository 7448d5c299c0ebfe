package redfishsim

import (
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/outrigger-autoscaler/outrigger/providers/fleet/fleettest"
)

// Kubelets is a cluster in memory that a Sim's hosts join. As a real kubelet
// does, each registers once in a boot, with no providerID, or adopts the Node that is there.
type Kubelets struct {
	*fleettest.Cluster
	sim *Sim

	mu         sync.Mutex
	registered map[string]int
}

// Join makes the hosts join a cluster, which happens whenever its Nodes are listed.
func (s *Sim) Join(cluster *fleettest.Cluster) *Kubelets {
	return &Kubelets{Cluster: cluster, sim: s, registered: map[string]int{}}
}

// Nodes implements providers.Cluster.
func (k *Kubelets) Nodes() ([]*corev1.Node, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, host := range k.sim.States() {
		if host.Up && k.registered[host.Name] != host.Boots {
			if k.registered[host.Name] = host.Boots; k.Node(host.Name) == nil {
				k.Put(host.Node())
			}
		}
	}
	return k.Cluster.Nodes()
}

// Node is what the host's kubelet registers. It sees 98% of the memory, and keeps back 1 GiB and a tenth of a core.
func (s State) Node() *corev1.Node {
	figures := func(millicores, mebibytes int) corev1.ResourceList {
		return corev1.ResourceList{
			corev1.ResourceCPU:    *resource.NewMilliQuantity(int64(millicores), resource.DecimalSI),
			corev1.ResourceMemory: *resource.NewQuantity(int64(mebibytes)<<20, resource.BinarySI),
			corev1.ResourcePods:   resource.MustParse("110"),
		}
	}
	visible := s.MemoryGiB * 1024 * 98 / 100
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: s.Name, UID: types.UID(fmt.Sprintf("%s-boot-%d", s.Name, s.Boots))},
		Status: corev1.NodeStatus{
			Capacity: figures(s.Threads*1000, visible), Allocatable: figures(s.Threads*1000-100, visible-1024),
			NodeInfo:   corev1.NodeSystemInfo{SystemUUID: s.UUID},
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
}
