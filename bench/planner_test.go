//go:build bench

package bench

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/component-helpers/storage/volume"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
	"github.com/outrigger-autoscaler/outrigger/core/plan"
	"github.com/outrigger-autoscaler/outrigger/core/remote"
)

// fullWorld is 5,000 full Nodes with 150,000 pods at a scale of 10.
func fullWorld(scale int) *world { return newWorld(10*scale, 500*scale, 30, 7950, mixed) }

// pending adds workloads whose pods are of random sizes.
func (w *world) pending(workloads, replicas int, shape func(workload int, pod *corev1.Pod)) *world {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range workloads {
		pod := newPod(fmt.Sprint("pending-", i), 100+random.Int64N(2000), 100+random.Int64N(4000))
		shape(i, pod)
		w.add(pod, replicas)
	}
	return w
}

// indexed adds a Job whose pods each have a label of their own.
func (w *world) indexed(replicas int, shape func(workload int, pod *corev1.Pod)) *world {
	for i := range replicas {
		pod := newPod("indexed", 900, 2000)
		shape(0, pod)
		pod.Labels = map[string]string{"app": "indexed", batchv1.JobCompletionIndexAnnotation: strconv.Itoa(i)}
		w.add(pod, 1)
	}
	return w
}

// ordered carries out a plan's orders, so that the next finds their machines on their way.
func (w *world) ordered(scheduler *fit.Scheduler) *world {
	groups := w.Providers[0].Groups
	for _, order := range plan.Make(scheduler, &w.memory, w.Input).Orders {
		groups[slices.IndexFunc(groups, func(g *remote.Group) bool { return g.ID == order.Group.ID })].Target = order.To
	}
	return w
}

func plain(int, *corev1.Pod)           {}
func overZones(_ int, pod *corev1.Pod) { spreadOver(pod, corev1.LabelTopologyZone) }
func overHosts(_ int, pod *corev1.Pod) { spreadOver(pod, corev1.LabelHostname) }
func keptApart(_ int, pod *corev1.Pod) { oneToANode(pod) }
func nowhere(i int, pod *corev1.Pod) {
	pod.Spec.NodeSelector = map[string]string{"pool": fmt.Sprint("none-", i%50)}
}
func besideOthers(i int, pod *corev1.Pod) {
	if pod.Spec.NodeSelector = map[string]string{"pool": groupName(i)}; i >= 3 {
		pod.Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms(fmt.Sprint("pending-", i-3), corev1.LabelTopologyZone)}}
	}
}

// BenchmarkPlanner times one plan, at a tenth of each size and in full.
func BenchmarkPlanner(b *testing.B) {
	factory := informers.NewSharedInformerFactory(fake.NewSimpleClientset(), 0)
	scheduler, err := fit.NewScheduler(b.Context(), factory)
	require.NoError(b, err)
	for _, c := range []struct {
		name  string
		build func(scale int) *world
	}{
		{"5,000 Nodes, 150,000 pods, none pending", fullWorld},
		{"  10,000 pending of 1,000 shapes", func(scale int) *world { return fullWorld(scale).pending(100*scale, 10, mixed) }},
		{"  the same, with their Nodes on the way", func(scale int) *world { return fullWorld(scale).pending(100*scale, 10, mixed).ordered(scheduler) }},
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
		{"  5,000 that each have a volume in one zone", func(scale int) *world {
			return fullWorld(scale).pending(500*scale, 1, withVolume(b, factory))
		}},
		{"removing 1,000 of 2,000 half-empty Nodes", func(scale int) *world { return newWorld(4*scale, 200*scale, 15, 3900, mixed) }},
		{"  with a disruption budget for every ten pods", func(scale int) *world {
			return newWorld(4*scale, 200*scale, 15, 3900, plain).budgets()
		}},
		{"  with a volume for a fifth of the pods", func(scale int) *world {
			bind, count := withVolume(b, factory), 0
			return newWorld(3*scale, 200*scale, 15, 3900, func(workload int, pod *corev1.Pod) {
				if count++; workload%5 == 0 {
					bind((count-1)/15, pod)
				}
			})
		}},
		{"  with a workload spread over all of them", func(scale int) *world {
			return newWorld(4*scale, 200*scale, 15, 3900, everywhere(overZones))
		}},
		{"  with one that has a pod on each, and no two", func(scale int) *world {
			return newWorld(4*scale, 200*scale, 15, 3900, everywhere(keptApart))
		}},
	} {
		b.Run(strings.TrimSpace(c.name), func(b *testing.B) {
			tenth, full := measurePlan(scheduler, c.build, 1), measurePlan(scheduler, c.build, 10)
			rows = append(rows, fmt.Sprintf("%s\t-\t%s, %s\t(a tenth: %s, %s; %s)", c.name, full.took, full.held, tenth.took, tenth.held, full.outcome))
			b.ReportMetric(0, "ns/op") // it would count the set-up
		})
	}
}

// withVolume binds a pod to a disk of its own, in the zone that its number gives.
func withVolume(b *testing.B, factory informers.SharedInformerFactory) func(int, *corev1.Pod) {
	claims, volumes := factory.Core().V1().PersistentVolumeClaims().Informer().GetStore(), factory.Core().V1().PersistentVolumes().Informer().GetStore()
	require.NoError(b, errors.Join(claims.Replace(nil, ""), volumes.Replace(nil, "")))
	count := 0
	return func(number int, pod *corev1.Pod) {
		count++
		meta := metav1.ObjectMeta{Name: fmt.Sprint("disk-", count)}
		require.NoError(b, volumes.Add(&corev1.PersistentVolume{ObjectMeta: meta, Spec: corev1.PersistentVolumeSpec{
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "disks", VolumeHandle: meta.Name}},
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{zone(number)}}},
			}}}},
		}}))
		meta.Namespace, meta.Annotations = pod.Namespace, map[string]string{volume.AnnBindCompleted: "yes"}
		require.NoError(b, claims.Add(&corev1.PersistentVolumeClaim{ObjectMeta: meta, Spec: corev1.PersistentVolumeClaimSpec{VolumeName: meta.Name}}))
		pod.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: meta.Name}}}}
	}
}

// budgets adds one for every ten pods, which covers all the workloads and others that have no pods.
func (w *world) budgets() *world {
	for i := range len(w.Cluster.Pods) / 10 {
		w.Cluster.Budgets = append(w.Cluster.Budgets, &policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default"}, Status: policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: 1},
			Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": fmt.Sprint("running-", i)}}},
		})
	}
	return w
}

// everywhere makes each Node's first pod one of the same workload.
func everywhere(shape func(int, *corev1.Pod)) func(int, *corev1.Pod) {
	return func(workload int, pod *corev1.Pod) {
		if workload%15 == 0 {
			pod.Labels["app"] = "everywhere"
			shape(workload, pod)
		}
	}
}

type planFigures struct {
	// held is the heap that the cluster and its plan take.
	took, held figure
	outcome    string
}

func measurePlan(scheduler *fit.Scheduler, build func(scale int) *world, scale int) planFigures {
	scheduler.Simulate() // drops the last one
	before := liveHeap()
	w := build(scale)
	runtime.GC()
	began := time.Now()
	made := plan.Make(scheduler, &w.memory, w.Input)
	took, held := time.Since(began), liveHeap()-before
	runtime.KeepAlive(w)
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
