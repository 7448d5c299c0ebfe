//go:build bench

package bench

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/component-helpers/storage/volume"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
	"github.com/outrigger-autoscaler/outrigger/core/plan"
	"github.com/outrigger-autoscaler/outrigger/core/remote"
)

// BenchmarkPlanner times one plan, at a tenth of each size and in full.
func BenchmarkPlanner(b *testing.B) {
	for _, c := range []struct {
		name  string
		build func(scale int) *world
	}{
		{"5,000 Nodes, 150,000 pods, none pending", fullWorld},
		{"  10,000 pending of 1,000 shapes", func(scale int) *world { return fullWorld(scale).pending(100*scale, 10, mixed) }},
		{"  the same, with their Nodes on the way", func(scale int) *world { return fullWorld(scale).pending(100*scale, 10, mixed).ordered(b) }},
		{"  the same, each Node with a label of its own", func(scale int) *world {
			w := fullWorld(scale).pending(100*scale, 10, mixed)
			for _, node := range w.Cluster.Nodes {
				metav1.SetMetaDataLabel(&node.ObjectMeta, "topology.example.com/node", node.Name)
			}
			return w
		}},
		{"  the same, in 1,000 groups", func(scale int) *world {
			return newWorld(100*scale, 500*scale, 30, 7950, mixed).pending(100*scale, 10, mixed)
		}},
		{"  10,000, each of its own shape", func(scale int) *world { return fullWorld(scale).pending(1000*scale, 1, plain) }},
		{"  10,000 of 1,000 shapes that fit no group", func(scale int) *world { return fullWorld(scale).pending(100*scale, 10, nowhere) }},
		{"  10,000 with zone affinity across groups", func(scale int) *world { return fullWorld(scale).pending(10*scale, 100, besideOthers) }},
		{"  5,000 of one workload, spread over zones", func(scale int) *world { return fullWorld(scale).pending(1, 500*scale, overZones) }},
		{"  2,000 of one workload, spread over hosts", func(scale int) *world { return fullWorld(scale).pending(1, 200*scale, overHosts) }},
		{"  5,000 of an indexed Job, spread over zones", func(scale int) *world { return fullWorld(scale).indexed(500*scale, overZones) }},
		{"  2,000 of an indexed Job, one to a Node", func(scale int) *world { return fullWorld(scale).indexed(200*scale, keptApart) }},
		{"  3,000 of 1,000 shapes that need GPUs, while all Nodes have other room", func(scale int) *world {
			w := newWorld(10*scale, 500*scale, 30, 5000, mixed)
			for _, g := range w.Providers[0].Groups[:3] {
				g.Template.Status.Allocatable[gpu] = resource.MustParse("8")
			}
			return w.pending(100*scale, 3, withGPU)
		}},
		{"  6,000 of 300 Jobs that share no Node with each other", func(scale int) *world { return fullWorld(scale).pending(30*scale, 20, exclusive) }},
		{"  5,000 that each have a volume in one zone", func(scale int) *world {
			return fullWorld(scale).pending(500*scale, 1, plain).bindVolumes(func(_ int, pod *fit.Pod) bool { return pod.Unschedulable })
		}},
		{"removing 1,000 of 2,000 half-empty Nodes", func(scale int) *world { return newWorld(4*scale, 200*scale, 15, 3900, mixed) }},
		{"  with a disruption budget for every ten pods", func(scale int) *world {
			return newWorld(4*scale, 200*scale, 15, 3900, plain).budgets()
		}},
		{"  with a volume for a fifth of the pods", func(scale int) *world {
			return newWorld(4*scale, 200*scale, 15, 3900, plain).bindVolumes(func(i int, _ *fit.Pod) bool { return i%5 == 0 })
		}},
		{"  with a workload spread over all of them", func(scale int) *world {
			return newWorld(4*scale, 200*scale, 15, 3900, everywhere(overZones))
		}},
		{"  with one that has a pod on each, and no two", func(scale int) *world {
			return newWorld(4*scale, 200*scale, 15, 3900, everywhere(keptApart))
		}},
	} {
		b.Run(strings.TrimSpace(c.name), func(b *testing.B) {
			tenth, full := measurePlan(b, c.build, 1), measurePlan(b, c.build, 10)
			rows = append(rows, fmt.Sprintf("%s\t-\t%s, %s\t(a tenth: %s, %s; %s)", c.name, full.took, full.held, tenth.took, tenth.held, full.outcome))
			b.ReportMetric(0, "ns/op") // it would count the set-up
		})
	}
}

type planFigures struct {
	// held is the live heap, with the cluster and its plan.
	took, held figure
	outcome    string
}

// scheduler knows the world's volumes and their claims.
func (w *world) scheduler(b *testing.B) *fit.Scheduler {
	factory := informers.NewSharedInformerFactory(fake.NewSimpleClientset(), 0)
	scheduler, err := fit.NewScheduler(b.Context(), factory)
	require.NoError(b, err)
	for _, disk := range w.Cluster.Volumes {
		require.NoError(b, factory.Core().V1().PersistentVolumes().Informer().GetStore().Add(disk))
		require.NoError(b, factory.Core().V1().PersistentVolumeClaims().Informer().GetStore().Add(&corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{Namespace: disk.Spec.ClaimRef.Namespace, Name: disk.Spec.ClaimRef.Name, Annotations: map[string]string{volume.AnnBindCompleted: "yes"}},
			Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: disk.Name},
		}))
	}
	return scheduler
}

// ordered carries out a plan's orders, so that the next finds their machines on their way.
func (w *world) ordered(b *testing.B) *world {
	groups := w.Providers[0].Groups
	for _, order := range plan.Make(w.scheduler(b), &w.memory, w.Input).Orders {
		groups[slices.IndexFunc(groups, func(g *remote.Group) bool { return g.ID == order.Group.ID })].Target = order.To
	}
	return w
}

func measurePlan(b *testing.B, build func(scale int) *world, scale int) planFigures {
	w := build(scale)
	scheduler := w.scheduler(b)
	runtime.GC()
	began := time.Now()
	made := plan.Make(scheduler, &w.memory, w.Input)
	took, held := time.Since(began), liveHeap()
	runtime.KeepAlive(w)
	runtime.KeepAlive(scheduler)
	ordered := 0
	for _, order := range made.Orders {
		ordered += order.To - order.From
	}
	return planFigures{
		milliseconds("", took), figure{"", held, "MiB"},
		fmt.Sprintf("+%d, -%d Nodes, %d pods left", ordered, made.Counts.Unneeded, made.Pending-len(made.Placements)),
	}
}

func liveHeap() (mebibytes float64) {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}
