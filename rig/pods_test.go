package rig_test

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/outrigger-autoscaler/outrigger/rig"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

type edit = func(*corev1.Pod)

// large runs pods that each take most of an m5.large.
func (w *world) large(app string, count int, edits ...edit) {
	w.Apply(kube.Replicas(count, kube.Pod(app, "1500m", "2Gi", edits...)))
}

// small runs pods that each take a tenth of one.
func (w *world) small(app string, count int, edits ...edit) {
	w.Apply(kube.Replicas(count, kube.Pod(app, "190m", "256Mi", edits...)))
}

func selecting(key, value string) edit {
	return func(pod *corev1.Pod) { pod.Spec.NodeSelector = map[string]string{key: value} }
}

func inPool(pool string) edit { return selecting("pool", pool) }

func tolerating(pod *corev1.Pod) {
	pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists, Key: "dedicated"}}
}

func withGPU(pod *corev1.Pod) {
	pod.Spec.Containers[0].Resources.Requests[rig.GPU] = resource.MustParse("1")
}

func withPriority(priority int32) edit {
	return func(pod *corev1.Pod) { pod.Spec.Priority = &priority }
}

func annotated(key, value string) edit {
	return func(pod *corev1.Pod) {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, "cluster-autoscaler.kubernetes.io/"+key, value)
	}
}

func readyAfter(seconds int32) edit {
	return func(pod *corev1.Pod) {
		pod.Spec.Containers[0].ReadinessProbe = &corev1.Probe{InitialDelaySeconds: seconds}
	}
}

func stoppingIn(seconds int64) edit {
	return func(pod *corev1.Pod) {
		pod.Spec.TerminationGracePeriodSeconds = new(2 * seconds)
		pod.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: seconds}}}
	}
}

func onePerNode(pod *corev1.Pod) {
	pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
		{LabelSelector: kube.Selector(pod.Name), TopologyKey: corev1.LabelHostname},
	}}}
}

func withHostPort(pod *corev1.Pod) {
	pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80, Protocol: corev1.ProtocolTCP}}
}

func spreadOverZones(pod *corev1.Pod) {
	pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{
		{MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: kube.Selector(pod.Name)},
	}
}

func withResourceClaim(pod *corev1.Pod) {
	pod.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "device", ResourceClaimName: new("device")}}
}

func withEmptyDir(pod *corev1.Pod) {
	pod.Spec.Volumes = []corev1.Volume{{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
}

const csiDriver = "ebs.csi.aws.com"

// volume makes a bound volume that Nodes with this label can use, and gives the edit that mounts it.
func (w *world) volume(name, key, value string, local bool) edit {
	source := corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: csiDriver, VolumeHandle: name}}
	if local {
		source = corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: "/mnt/" + name}}
	}
	w.Apply(&corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeBound},
		Spec: corev1.PersistentVolumeSpec{
			PersistentVolumeSource: source, ClaimRef: &corev1.ObjectReference{Namespace: metav1.NamespaceDefault, Name: name},
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: nodesWith(key, value)},
		},
	}, &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name, Annotations: map[string]string{"pv.kubernetes.io/bind-completed": "yes"}},
		Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: name}, Status: corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound},
	})
	return func(pod *corev1.Pod) {
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}})
	}
}

func nodesWith(key string, values ...string) *corev1.NodeSelector {
	return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{
		{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}}},
	}}
}
