//go:build bench

package bench

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
	"github.com/outrigger-autoscaler/outrigger/core/plan"
	"github.com/outrigger-autoscaler/outrigger/core/remote"
	"github.com/outrigger-autoscaler/outrigger/core/settings"
)

// world is a cluster in memory, for the planner alone.
type world struct {
	plan.Input
	memory plan.Memory
}

func zone(number int) string { return fmt.Sprintf("us-east-1%c", 'a'+number%3) }

func newNode(name string, group int, cpu, memory, pods string) *corev1.Node {
	size := corev1.ResourceList{"cpu": resource.MustParse(cpu), "memory": resource.MustParse(memory), "pods": resource.MustParse(pods)}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			corev1.LabelHostname: name, corev1.LabelTopologyZone: zone(group), "pool": groupName(group),
		}},
		Status: corev1.NodeStatus{Capacity: size, Allocatable: size, Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}
}

func newPod(app string, milliCPU, mebibytes int64) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "default", Labels: map[string]string{"app": app},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: app, UID: types.UID(app), Controller: new(true)}},
		},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "none", Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
			"cpu": *resource.NewMilliQuantity(milliCPU, resource.DecimalSI), "memory": *resource.NewQuantity(mebibytes<<20, resource.BinarySI),
		}}}}},
	}
}

var unschedulable = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}}

func terms(app, topology string) []corev1.PodAffinityTerm {
	return []corev1.PodAffinityTerm{{TopologyKey: topology, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}}}
}

func oneToANode(pod *corev1.Pod) {
	pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms(pod.Labels["app"], corev1.LabelHostname)}}
}

func spreadOver(pod *corev1.Pod, topology string) {
	pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		TopologyKey: topology, MaxSkew: 1, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: &metav1.LabelSelector{MatchLabels: pod.Labels},
	}}
}

// newWorld has Nodes of 8 cores whose pods use that many millicores, in workloads of about a hundred.
func newWorld(groups, nodes, podsEach int, used int64, shape func(workload int, pod *corev1.Pod)) *world {
	w := &world{Input: plan.Input{Now: time.Now(), Settings: settings.Default()}}
	state := &remote.State{Known: true}
	w.Providers = []plan.Provider{{Name: "bench", State: state}}
	for i := range groups {
		state.Groups = append(state.Groups, &remote.Group{ID: groupName(i), Max: nodes/groups + 300, Template: newNode("template", i, "8", "32Gi", "110")})
	}
	for i := range nodes {
		g, node := state.Groups[i%groups], newNode(fmt.Sprintf("node-%05d", i), i%groups, "8", "32Gi", "110")
		node.UID, node.Spec.ProviderID = types.UID(node.Name), "bench://"+node.Name
		g.Target, g.Machines, w.Cluster.Nodes = g.Target+1, append(g.Machines, remote.Machine{ProviderID: node.Spec.ProviderID}), append(w.Cluster.Nodes, node)
		for j := range podsEach {
			workload := i/100*podsEach + j
			pod := newPod(fmt.Sprint("running-", workload), used/int64(podsEach), 256)
			pod.Spec.NodeName = node.Name
			shape(workload, pod)
			w.add(pod, 1)
		}
	}
	return w
}

func (w *world) add(pod *corev1.Pod, count int) {
	if pod.Spec.NodeName == "" {
		pod.Status.Conditions = unschedulable
	}
	for range count {
		pod.Name = fmt.Sprint("pod-", len(w.Cluster.Pods))
		pod.UID = types.UID(pod.Name)
		w.Cluster.Pods = append(w.Cluster.Pods, fit.NewPod(pod))
	}
}

func mixed(workload int, pod *corev1.Pod) {
	switch workload % 10 {
	case 0:
		oneToANode(pod)
	case 1:
		spreadOver(pod, corev1.LabelTopologyZone)
	}
}
