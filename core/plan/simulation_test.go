package plan_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
)

// Every shortcut of package fit must give the very answers of the scheduler, through any series of changes.
func TestSimulationAgreesWithTheScheduler(t *testing.T) {
	scheduler, handle := schedulers(t)
	rapid.Check(t, func(t *rapid.T) {
		const mostPods = 60
		shape, daemon := drawNode(t, "shape"), replica(drawPod(t), 0)
		daemon.Spec.Containers[0] = corev1.Container{}
		workloads, all := rapid.SliceOfN(rapid.Custom(drawPod), 1, 4).Draw(t, "workloads"), []*fit.Pod{fit.NewPod(daemon)}
		// A twin differs only in having one label.
		twin := workloads[0].DeepCopy()
		if twin.Labels[ownLabel] = "0"; workloads[0].Labels[ownLabel] == "" {
			workloads = append(workloads, twin)
		}
		for _, workload := range workloads {
			for number := range mostPods {
				all = append(all, fit.NewPod(replica(workload, number)))
			}
		}
		simulation, plain, number := scheduler.Simulate(all), reference{handle: handle, pods: map[string]*corev1.Pod{}}, 0
		var nodes []*fit.Node
		for i := range rapid.IntRange(0, 7).Draw(t, "nodes") {
			node := drawNode(t, fmt.Sprint("node-", i))
			var running []*fit.Pod
			if oneIn(t, 3, "runs a pod") {
				pod := replica(rapid.SampledFrom(workloads).Draw(t, "running"), i)
				if pod.UID += "-running"; oneIn(t, 2, "stopping") {
					pod.DeletionTimestamp = &metav1.Time{}
				}
				pod.Name, running = string(pod.UID), append(running, fit.NewPod(pod))
				plain.bind(pod, node.Name)
			}
			nodes, plain.nodes = append(nodes, simulation.Add(node, running)), append(plain.nodes, node)
		}
		template := simulation.Template(shape, all[:1], "")

		place := func(workload *corev1.Pod, count int) {
			var probe *fit.Probe
			var probed fit.Likeness
			row, cursor := rowOf(nodes...), 0
			for range count {
				number++
				pod := replica(workload, number)
				// The cursor outlasts a probe.
				if likeness := simulation.Likeness(fit.NewPod(pod)); likeness != probed {
					probe, probed, cursor = simulation.Probe(fit.NewPod(pod).Kind), likeness, 0
				} else if oneIn(t, 4, "new probe") {
					probe = simulation.Probe(fit.NewPod(pod).Kind)
				}
				want := plain.fitting(pod)
				for _, n := range nodes {
					fits := simulation.Probe(fit.NewPod(pod).Kind).First(rowOf(n), new(0)) != nil
					require.Equal(t, slices.Contains(want, n.Name), fits, "%s on %s", pod.Name, n.Name)
				}
				n := probe.First(row, &cursor)
				if len(want) > 0 {
					require.NotNil(t, n)
					require.Equal(t, want[0], n.Name)
				} else if objection := probe.Objection(template); objection != "" {
					require.False(t, new(plain.clone()).fitsNew(pod, shape, "new", daemon), objection)
					return
				} else {
					n = probe.Grow(template)
					nodes = append(nodes, n)
					row.Append(n)
					require.True(t, plain.fitsNew(pod, shape, n.Name, daemon))
				}
				probe.Place(fit.NewPod(pod), n)
				plain.bind(pod, n.Name)
			}
		}
		for range rapid.IntRange(1, 6).Draw(t, "steps") {
			before, plainBefore := slices.Clone(nodes), plain.clone()
			if !simulation.Try(func() bool {
				if len(plain.nodes) > 0 && oneIn(t, 3, "remove") {
					name := rapid.SampledFrom(plain.nodes).Draw(t, "removed").Name
					simulation.Remove(nodes[slices.IndexFunc(nodes, func(n *fit.Node) bool { return n.Name == name })])
					plain.remove(name)
				}
				place(rapid.SampledFrom(workloads).Draw(t, "workload"), rapid.IntRange(1, 9).Draw(t, "count"))
				return !oneIn(t, 3, "take back")
			}) {
				nodes, plain = before, plainBefore
			}
		}
	})
}

func rowOf(nodes ...*fit.Node) *fit.Row {
	row := &fit.Row{}
	for _, n := range nodes {
		row.Append(n)
	}
	return row
}

// A long row is searched a shelf at a time, which must pass over no Node that has room.
func TestALongRowGivesTheFirstNodeWithRoom(t *testing.T) {
	scheduler, handle := schedulers(t)
	rapid.Check(t, func(t *rapid.T) {
		workloads := rapid.SliceOfN(rapid.Custom(drawPod), 1, 6).Draw(t, "workloads")
		var all []*fit.Pod
		for _, workload := range workloads {
			workload.Spec = corev1.PodSpec{Containers: workload.Spec.Containers}
			all = append(all, fit.NewPod(workload))
		}
		simulation, plain := scheduler.Simulate(all), reference{handle: handle, pods: map[string]*corev1.Pod{}}
		var nodes []*fit.Node
		for i := range rapid.IntRange(30, 70).Draw(t, "nodes") {
			node := drawNode(t, fmt.Sprint("node-", i))
			nodes, plain.nodes = append(nodes, simulation.Add(node, nil)), append(plain.nodes, node)
		}
		row, number := rowOf(nodes...), 0
		for range 6 {
			before, which := plain.clone(), rapid.IntRange(0, len(all)-1).Draw(t, "workload")
			if !simulation.Try(func() bool {
				for probe, left := simulation.Probe(all[which].Kind), rapid.IntRange(0, 200).Draw(t, "count"); left > 0; left-- {
					if n := probe.First(row, new(0)); n != nil {
						number++
						probe.Place(all[which], n)
						plain.bind(replica(workloads[which], number), n.Name)
					}
				}
				return !oneIn(t, 2, "take back")
			}) {
				plain = before
			}
			for i, pod := range all {
				got := ""
				if n := simulation.Probe(pod.Kind).First(row, new(0)); n != nil {
					got = n.Name
				}
				require.Equal(t, append(plain.fitting(workloads[i]), "")[0], got)
			}
		}
	})
}

// The API server once accepted such selectors, and their pods live on.
func TestAPodWithAnUnreadableAffinityFitsNowhere(t *testing.T) {
	scheduler, _ := schedulers(t)
	repelling := func(app string) *fit.Pod {
		return fit.NewPod(&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "one", Labels: map[string]string{"app": "web"}},
			Spec: corev1.PodSpec{Affinity: &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
				{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}},
			}}}},
		})
	}
	running, unreadable, node := repelling("web"), repelling("{{ app }}"), rapid.Custom(func(t *rapid.T) *corev1.Node { return drawNode(t, "node") }).Example(1)
	node.Spec.Taints = nil
	simulation := scheduler.Simulate([]*fit.Pod{running, unreadable})
	row := rowOf(simulation.Add(node, []*fit.Pod{running}))
	require.NotEmpty(t, unreadable.Kind.Unsimulated)
	require.Nil(t, simulation.Probe(unreadable.Kind).First(row, new(0)))
}
