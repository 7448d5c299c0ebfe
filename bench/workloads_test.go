//go:build bench

package bench

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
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

const gpu = "nvidia.com/gpu"

func withGPU(_ int, pod *corev1.Pod) {
	pod.Spec.Containers[0].Resources.Requests[gpu] = resource.MustParse("1")
}

func exclusive(job int, pod *corev1.Pod) {
	pod.Labels["job"] = strconv.Itoa(job)
	oneToANode(pod)
	pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].LabelSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: "job", Operator: metav1.LabelSelectorOpExists}, {Key: "job", Operator: metav1.LabelSelectorOpNotIn, Values: []string{pod.Labels["job"]}},
	}}
}

// bindVolumes gives each chosen pod a disk of its own, in the zone of its Node or, if it has none, in each zone in turn.
func (w *world) bindVolumes(chosen func(index int, pod *fit.Pod) bool) *world {
	zones := map[string]string{}
	for _, node := range w.Cluster.Nodes {
		zones[node.Name] = node.Labels[corev1.LabelTopologyZone]
	}
	for i, pod := range w.Cluster.Pods {
		if !chosen(i, pod) {
			continue
		}
		w.Cluster.Volumes = append(w.Cluster.Volumes, &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Spec: corev1.PersistentVolumeSpec{
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "disks", VolumeHandle: pod.Name}},
			ClaimRef:               &corev1.ObjectReference{Namespace: pod.Namespace, Name: pod.Name},
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{cmp.Or(zones[pod.NodeName], zone(i))}}},
			}}}},
		}})
		object := pod.Object()
		if object.Spec.NodeName = pod.NodeName; pod.Unschedulable {
			object.Status.Conditions = unschedulable
		}
		object.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: pod.Name}}}}
		w.Cluster.Pods[i] = fit.NewPod(&object)
	}
	return w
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
