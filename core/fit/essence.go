package fit

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podresources "k8s.io/component-helpers/resource"
	fwk "k8s.io/kube-scheduler/framework"
	schedutil "k8s.io/kubernetes/pkg/scheduler/util"
)

// essence is what the plugins and the rules of draining read, with all containers folded into one.
func essence(full *corev1.Pod) *corev1.Pod {
	spec := &full.Spec
	requests := podresources.PodRequests(full, podresources.PodResourcesOptions{UseStatusResources: true})
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: full.Namespace, Labels: full.Labels},
		Spec: corev1.PodSpec{
			Containers:   []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: requests}, Ports: schedutil.GetHostPorts(full)}},
			NodeSelector: spec.NodeSelector, Affinity: required(spec.Affinity), Tolerations: spec.Tolerations,
			Priority: spec.Priority, PreemptionPolicy: spec.PreemptionPolicy, RestartPolicy: spec.RestartPolicy,
			SchedulingGates: spec.SchedulingGates, ResourceClaims: spec.ResourceClaims,
			TerminationGracePeriodSeconds: spec.TerminationGracePeriodSeconds,
		},
	}
	if owner := metav1.GetControllerOf(full); owner != nil {
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: owner.APIVersion, Kind: owner.Kind, Controller: owner.Controller}}
		// Each is pinned to its own Node, which would make each a kind of its own.
		if owner.Kind == "DaemonSet" && spec.NodeName != "" && pod.Spec.Affinity != nil {
			pod.Spec.Affinity.NodeAffinity = nil
		}
	}
	for key, value := range full.Annotations {
		if strings.HasPrefix(key, "cluster-autoscaler.kubernetes.io/") || key == corev1.MirrorPodAnnotationKey {
			metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, value)
		}
	}
	for _, constraint := range spec.TopologySpreadConstraints {
		if constraint.WhenUnsatisfiable == corev1.DoNotSchedule {
			pod.Spec.TopologySpreadConstraints = append(pod.Spec.TopologySpreadConstraints, constraint)
		}
	}
	for _, volume := range spec.Volumes {
		if volume.Projected == nil && volume.Secret == nil && volume.ConfigMap == nil && volume.DownwardAPI == nil {
			pod.Spec.Volumes = append(pod.Spec.Volumes, volume)
		}
		if volume.Ephemeral != nil {
			pod.Name, pod.UID = full.Name, full.UID // its claim is named after the pod, and owned by it
		}
	}
	return pod
}

// required drops preferences, which never keep a pod off a Node.
func required(all *corev1.Affinity) *corev1.Affinity {
	if all == nil {
		return nil
	}
	kept := &corev1.Affinity{}
	if a := all.NodeAffinity; a != nil && a.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		kept.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: a.RequiredDuringSchedulingIgnoredDuringExecution}
	}
	if terms := fwk.GetPodAffinityTerms(all); len(terms) > 0 {
		kept.PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}
	}
	if terms := fwk.GetPodAntiAffinityTerms(all); len(terms) > 0 {
		kept.PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}
	}
	return kept
}
