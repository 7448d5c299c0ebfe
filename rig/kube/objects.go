package kube

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Pod is a pod of an app in the default namespace, with its requests. The edits are applied in order.
func Pod(app, cpu, memory string, edits ...func(*corev1.Pod)) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: app, Labels: map[string]string{"app": app}},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "none", Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)},
		}}}},
	}
	for _, edit := range edits {
		edit(pod)
	}
	return pod
}

// Selector selects an app's pods.
func Selector(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

// Replicas is a ReplicaSet of the pod.
func Replicas(count int, pod *corev1.Pod) *appsv1.ReplicaSet {
	return &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		Spec:       appsv1.ReplicaSetSpec{Replicas: new(int32(count)), Selector: Selector(pod.Name), Template: templateOf(pod)},
	}
}

// Daemons is a DaemonSet of the pod.
func Daemons(pod *corev1.Pod) *appsv1.DaemonSet {
	return &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		Spec:       appsv1.DaemonSetSpec{Selector: Selector(pod.Name), Template: templateOf(pod)},
	}
}

func templateOf(pod *corev1.Pod) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels, Annotations: pod.Annotations}, Spec: pod.Spec}
}

// Node is what the kubelet of a machine of this nominal size registers: a few percent less memory, and less again for pods.
func Node(name string, cpus int, memory int64, labels map[string]string) *corev1.Node {
	figures := func(millicores int, bytes int64) corev1.ResourceList {
		return corev1.ResourceList{
			corev1.ResourceCPU:    *resource.NewMilliQuantity(int64(millicores), resource.DecimalSI),
			corev1.ResourceMemory: *resource.NewQuantity(bytes>>20<<20, resource.BinarySI),
			corev1.ResourcePods:   resource.MustParse("110"),
		}
	}
	visible := memory / 100 * 96
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"}},
		Status:     corev1.NodeStatus{Capacity: figures(cpus*1000, visible), Allocatable: figures(cpus*1000-70, visible-700<<20)},
	}
	maps.Copy(node.Labels, labels)
	SetReady(node, true)
	return node
}

// ControlPlane is a Node of 4 CPUs and 16 GiB that takes no ordinary pod.
func ControlPlane(name string) *corev1.Node {
	const role = "node-role.kubernetes.io/control-plane"
	node := Node(name, 4, 16<<30, map[string]string{role: ""})
	node.Spec.Taints = []corev1.Taint{{Key: role, Effect: corev1.TaintEffectNoSchedule}}
	return node
}

// SetReady sets a Node's condition, and the taint that goes with it.
func SetReady(node *corev1.Node, ready bool) {
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnreachable })
	if !ready {
		node.Status.Conditions[0].Status = corev1.ConditionUnknown
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule})
	}
}

// Serving reports whether a pod runs and has not been told to stop.
func Serving(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil
}

// Daemon reports whether a pod is a DaemonSet's.
func Daemon(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	return owner != nil && owner.Kind == "DaemonSet"
}

// Pods lists an app's pods.
func (c *Cluster) Pods(app string) []*corev1.Pod {
	return slices.DeleteFunc(All[*corev1.Pod](c), func(pod *corev1.Pod) bool { return pod.Labels["app"] != app })
}

// PodsOn lists a Node's pods.
func (c *Cluster) PodsOn(node string) []*corev1.Pod {
	return slices.DeleteFunc(All[*corev1.Pod](c), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != node })
}

// Serving counts an app's pods that are.
func (c *Cluster) Serving(app string) int {
	return len(slices.DeleteFunc(c.Pods(app), func(pod *corev1.Pod) bool { return !Serving(pod) }))
}
