package plan_test

import (
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"
)

const gpu = "example.com/gpu"

// ownLabel differs among the pods of one workload.
const ownLabel = "index"

// The vocabulary is small, so that constraints often meet.
var (
	anyApp      = rapid.SampledFrom([]string{"web", "db", "agent"})
	anyZone     = rapid.SampledFrom([]string{"a", "b", "c"})
	anyPool     = rapid.SampledFrom([]string{"x", "y"})
	anyClaim    = rapid.SampledFrom([]string{"zonal", "local", "by-field", "exclusive", "missing"})
	anyTopology = rapid.SampledFrom([]string{corev1.LabelHostname, corev1.LabelTopologyZone, "pool", "rack"})
)

func oneIn(t *rapid.T, n int, what string) bool { return rapid.IntRange(1, n).Draw(t, what) == n }

func drawNode(t *rapid.T, name string) *corev1.Node {
	size := corev1.ResourceList{
		"cpu":    *resource.NewQuantity(rapid.Int64Range(1, 4).Draw(t, "cpu"), resource.DecimalSI),
		"memory": resource.MustParse("8Gi"), "pods": *resource.NewQuantity(rapid.Int64Range(3, 8).Draw(t, "pods"), resource.DecimalSI),
	}
	if oneIn(t, 2, "gpus") {
		size[gpu], size[corev1.ResourceEphemeralStorage] = resource.MustParse("2"), resource.MustParse("3")
	}
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), Labels: map[string]string{corev1.LabelHostname: name, "pool": anyPool.Draw(t, "pool")}},
		Spec:       corev1.NodeSpec{ProviderID: "test://" + name},
		Status:     corev1.NodeStatus{Capacity: size, Allocatable: size, Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}
	if !oneIn(t, 8, "zoneless") {
		node.Labels[corev1.LabelTopologyZone] = anyZone.Draw(t, "zone")
	}
	if oneIn(t, 4, "own label") {
		node.Labels["rack"] = name
	}
	if oneIn(t, 6, "tainted") {
		node.Spec.Taints = []corev1.Taint{{Key: "dedicated", Effect: corev1.TaintEffectNoSchedule}}
	}
	return node
}

func drawSelector(t *rapid.T) *metav1.LabelSelector {
	if !oneIn(t, 3, "unusual selector") {
		return &metav1.LabelSelector{MatchLabels: map[string]string{"app": anyApp.Draw(t, "selected")}}
	}
	asking := func(key string, operator metav1.LabelSelectorOperator, values ...string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: key, Operator: operator, Values: values}}}
	}
	return rapid.SampledFrom([]*metav1.LabelSelector{
		nil, {}, asking("app", metav1.LabelSelectorOpIn, "web", "db", "web"), asking("app", metav1.LabelSelectorOpNotIn, "web"),
		asking(ownLabel, metav1.LabelSelectorOpExists), asking(ownLabel, metav1.LabelSelectorOpDoesNotExist), asking(ownLabel, metav1.LabelSelectorOpIn, "1", "3"),
	}).Draw(t, "selector")
}

func drawTerms(t *rapid.T) []corev1.PodAffinityTerm {
	term := corev1.PodAffinityTerm{LabelSelector: drawSelector(t), TopologyKey: anyTopology.Draw(t, "topology")}
	if oneIn(t, 6, "names namespaces") {
		term.Namespaces = rapid.SampledFrom([][]string{{"two"}, {"one", "two"}}).Draw(t, "namespaces")
	}
	if oneIn(t, 6, "selects namespaces") {
		term.NamespaceSelector = &metav1.LabelSelector{}
	}
	if oneIn(t, 5, "another term") {
		return append(drawTerms(t), term)
	}
	return []corev1.PodAffinityTerm{term}
}

// drawPod gives a workload's pod, with no name yet.
func drawPod(t *rapid.T) *corev1.Pod {
	container := corev1.Container{Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
		"cpu":    *resource.NewMilliQuantity(250*rapid.Int64Range(0, 6).Draw(t, "cpu"), resource.DecimalSI),
		"memory": *resource.NewQuantity(rapid.Int64Range(0, 3).Draw(t, "memory")<<30, resource.BinarySI),
	}}}
	if oneIn(t, 6, "extra") {
		name := rapid.SampledFrom([]corev1.ResourceName{gpu, corev1.ResourceEphemeralStorage}).Draw(t, "resource")
		container.Resources.Requests[name] = *resource.NewQuantity(rapid.Int64Range(0, 2).Draw(t, "amount"), resource.DecimalSI)
	}
	if oneIn(t, 8, "port") {
		container.Ports = []corev1.ContainerPort{{HostPort: 80}}
	}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: rapid.SampledFrom([]string{"one", "one", "one", "two"}).Draw(t, "namespace"), Labels: map[string]string{"app": anyApp.Draw(t, "app")},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Controller: new(true)}},
		},
		Spec: corev1.PodSpec{Containers: []corev1.Container{container}, Affinity: &corev1.Affinity{}},
	}
	if oneIn(t, 3, "indexed") {
		pod.Labels[ownLabel] = "0"
	}
	spec := &pod.Spec
	if oneIn(t, 4, "selector") {
		spec.NodeSelector = map[string]string{"pool": anyPool.Draw(t, "pool")}
	}
	if oneIn(t, 3, "tolerant") {
		spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	if oneIn(t, 6, "volume") {
		spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: anyClaim.Draw(t, "claim")}}}}
	}
	if oneIn(t, 8, "avoids a host") {
		spec.Affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpNotIn, Values: []string{"node-0", "node-2"}}},
		}}}}
	}
	if oneIn(t, 5, "affinity") {
		spec.Affinity.PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: drawTerms(t)}
	}
	if oneIn(t, 4, "anti-affinity") {
		spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: drawTerms(t)}
	}
	for _, key := range []string{corev1.LabelHostname, corev1.LabelTopologyZone, "rack"} {
		if oneIn(t, 4, "spread") {
			spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, drawSpread(t, pod, key))
		}
	}
	return pod
}

func drawSpread(t *rapid.T, pod *corev1.Pod, key string) corev1.TopologySpreadConstraint {
	spread := corev1.TopologySpreadConstraint{
		TopologyKey: key, MaxSkew: rapid.Int32Range(1, 2).Draw(t, "skew"), WhenUnsatisfiable: corev1.DoNotSchedule,
		LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": pod.Labels["app"]}},
	}
	if oneIn(t, 4, "counts others") {
		spread.LabelSelector = drawSelector(t)
	}
	if oneIn(t, 4, "minDomains") {
		spread.MinDomains = new(rapid.Int32Range(2, 5).Draw(t, "domains"))
	}
	if oneIn(t, 4, "honours taints") {
		spread.NodeTaintsPolicy = new(corev1.NodeInclusionPolicyHonor)
	}
	if oneIn(t, 4, "ignores its selector") {
		spread.NodeAffinityPolicy = new(corev1.NodeInclusionPolicyIgnore)
	}
	if oneIn(t, 6, "matchLabelKeys") {
		spread.MatchLabelKeys = []string{ownLabel}
	}
	return spread
}

func replica(of *corev1.Pod, number int) *corev1.Pod {
	pod := of.DeepCopy()
	pod.Name = fmt.Sprintf("pod-%04d", number)
	pod.UID = types.UID(pod.Name)
	if pod.Labels[ownLabel] != "" {
		pod.Labels[ownLabel] = strconv.Itoa(number % 5)
	}
	return pod
}
