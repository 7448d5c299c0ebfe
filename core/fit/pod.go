// Package fit answers "will this pod fit?" with the real kube-scheduler plugins,
// asked once for each kind of pod and class of node wherever that gives the same answer.
package fit

import (
	"runtime"
	"slices"
	"strings"
	"sync"
	"weak"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podresources "k8s.io/component-helpers/resource"
	fwk "k8s.io/kube-scheduler/framework"
	schedutil "k8s.io/kubernetes/pkg/scheduler/util"
)

// Pod is a pod cut down to what scaling needs. It never changes, and shares most of its memory with its Kind.
type Pod struct {
	corev1.Pod
	Kind *Kind
	// Unschedulable is the scheduler's verdict that no Node has room.
	Unschedulable bool
}

// podInfo is a Pod as the plugins take it.
type podInfo struct {
	fwk.PodInfo
	pod *Pod
}

func (p podInfo) GetPod() *corev1.Pod { return &p.pod.Pod }

func (p *Pod) info() fwk.PodInfo { return podInfo{p.Kind.info, p} }

// Kinds makes Pods, and gives those that the scheduler cannot tell apart one Kind. The zero value is ready to use.
type Kinds struct {
	mu    sync.Mutex
	known map[digest]weak.Pointer[Kind]
}

// Pod cuts a pod down.
func (k *Kinds) Pod(full *corev1.Pod) *Pod {
	kind := k.kindOf(essence(full))
	pod := &Pod{Pod: *kind.info.Pod, Kind: kind}
	pod.Name, pod.UID, pod.ResourceVersion = full.Name, full.UID, full.ResourceVersion
	pod.CreationTimestamp, pod.DeletionTimestamp = full.CreationTimestamp, full.DeletionTimestamp
	pod.Spec.NodeName = full.Spec.NodeName
	pod.Status.Phase, pod.Status.NominatedNodeName = full.Status.Phase, full.Status.NominatedNodeName
	pod.Unschedulable = full.Spec.NodeName == "" && slices.ContainsFunc(full.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse && c.Reason == corev1.PodReasonUnschedulable
	})
	return pod
}

func (k *Kinds) kindOf(essence *corev1.Pod) *Kind {
	key := digestOf(essence)
	k.mu.Lock()
	defer k.mu.Unlock()
	if kind := k.known[key].Value(); kind != nil {
		return kind
	}
	if k.known == nil {
		k.known = map[digest]weak.Pointer[Kind]{}
	}
	kind := newKind(essence)
	k.known[key] = weak.Make(kind)
	runtime.AddCleanup(kind, k.forget, key)
	return kind
}

func (k *Kinds) forget(key digest) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.known[key].Value() == nil {
		delete(k.known, key)
	}
}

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
			pod.Name = full.Name // its claim is named after the pod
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
