package observe

import (
	"maps"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "sigs.k8s.io/cluster-autoscaler/pkg/utils/pod"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
)

// trim is every informer's transform. Those of pods and DaemonSets hold *fit.Pod, so their listers must not be used.
func trim(object any) (any, error) {
	switch full := object.(type) {
	case *corev1.Pod:
		return fit.NewPod(full), nil
	case *appsv1.DaemonSet:
		return fit.NewPod(daemonPod(full)), nil
	case *corev1.Node:
		return trimNode(full), nil
	case metav1.Object:
		if full.GetManagedFields() != nil {
			full.SetManagedFields(nil)
		}
	}
	return object, nil
}

func trimNode(full *corev1.Node) *corev1.Node {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: full.Name, UID: full.UID, ResourceVersion: full.ResourceVersion, Labels: full.Labels,
			CreationTimestamp: full.CreationTimestamp, DeletionTimestamp: full.DeletionTimestamp,
		},
		Spec:   corev1.NodeSpec{ProviderID: full.Spec.ProviderID, Unschedulable: full.Spec.Unschedulable, Taints: full.Spec.Taints},
		Status: corev1.NodeStatus{Capacity: full.Status.Capacity, Allocatable: full.Status.Allocatable},
	}
	for key, value := range full.Annotations {
		if strings.Contains(key, "cluster-autoscaler") {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, key, value)
		}
	}
	for _, condition := range full.Status.Conditions {
		if condition.Type == corev1.NodeReady || condition.Type == corev1.NodeNetworkUnavailable {
			node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{Type: condition.Type, Status: condition.Status})
		}
	}
	return node
}

func daemonPod(set *appsv1.DaemonSet) *corev1.Pod {
	pod := podutil.GetPodFromTemplate(set.Spec.Template.DeepCopy())
	// An informer tells of no update that leaves the version as it was.
	pod.Namespace, pod.Name, pod.ResourceVersion = set.Namespace, set.Name, set.ResourceVersion
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("DaemonSet"))}
	// The API server gives a pod, but not a template, its limits as requests.
	for _, containers := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for i, container := range containers {
			requests := corev1.ResourceList{}
			maps.Copy(requests, container.Resources.Limits)
			maps.Copy(requests, container.Resources.Requests)
			containers[i].Resources.Requests = requests
		}
	}
	return pod
}
