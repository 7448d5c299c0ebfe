package plan_test

import (
	"context"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	upstream "sigs.k8s.io/cluster-autoscaler/pkg/simulator/framework"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
)

// reference is the scheduler's whole default profile, asked pod by pod about a cluster that is built afresh each time.
type reference struct {
	handle *upstream.Handle
	nodes  []*corev1.Node
	pods   map[string]*corev1.Pod
}

type snapshotLister struct {
	*cache.Snapshot
	unused
}

type unused struct{ upstream.SharedLister }

func schedulers(t *testing.T) (*fit.Scheduler, *upstream.Handle) {
	factory := informers.NewSharedInformerFactory(fake.NewSimpleClientset(), 0)
	ours, err := fit.NewScheduler(t.Context(), factory)
	require.NoError(t, err)
	theirs, err := upstream.NewHandle(t.Context(), factory, nil, false, false)
	require.NoError(t, err)
	in := func(key, value string) []corev1.NodeSelectorRequirement {
		return []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}}}
	}
	bindVolume(t, factory, "zonal", corev1.ReadWriteOnce, corev1.NodeSelectorTerm{MatchExpressions: in(corev1.LabelTopologyZone, "a")})
	bindVolume(t, factory, "local", corev1.ReadWriteOnce, corev1.NodeSelectorTerm{MatchExpressions: in(corev1.LabelHostname, "node-1")})
	bindVolume(t, factory, "by-field", corev1.ReadWriteOnce, corev1.NodeSelectorTerm{MatchFields: in(metav1.ObjectNameField, "node-1")})
	bindVolume(t, factory, "exclusive", corev1.ReadWriteOncePod, corev1.NodeSelectorTerm{MatchExpressions: in("pool", "x")})
	return ours, theirs
}

// bindVolume makes a claim in the namespace "one".
func bindVolume(t *testing.T, factory informers.SharedInformerFactory, name string, mode corev1.PersistentVolumeAccessMode, reach corev1.NodeSelectorTerm) {
	require.NoError(t, factory.Core().V1().PersistentVolumes().Informer().GetStore().Add(&corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "disks", VolumeHandle: name}},
			NodeAffinity:           &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{reach}}},
		},
	}))
	require.NoError(t, factory.Core().V1().PersistentVolumeClaims().Informer().GetStore().Add(&corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: "one", Name: name, Annotations: map[string]string{volume.AnnBindCompleted: "yes"}},
		Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: name, AccessModes: []corev1.PersistentVolumeAccessMode{mode}},
	}))
}

func (r reference) clone() reference {
	return reference{r.handle, slices.Clone(r.nodes), maps.Clone(r.pods)}
}

func (r reference) bind(pod *corev1.Pod, node string) {
	bound := *pod
	bound.Spec.NodeName = node
	r.pods[node+"/"+pod.Name] = &bound
}

func (r *reference) remove(name string) {
	r.nodes = slices.DeleteFunc(slices.Clone(r.nodes), func(n *corev1.Node) bool { return n.Name == name })
	maps.DeleteFunc(r.pods, func(_ string, pod *corev1.Pod) bool { return pod.Spec.NodeName == name })
}

// fitting lists the Nodes that the pod fits, in order.
func (r reference) fitting(pod *corev1.Pod) (names []string) {
	snapshot, state, ctx := cache.NewSnapshot(slices.Collect(maps.Values(r.pods)), r.nodes), framework.NewCycleState(), context.Background()
	r.handle.DelegatingLister.UpdateDelegate(snapshotLister{Snapshot: snapshot})
	if _, status, _ := r.handle.Framework.RunPreFilterPlugins(ctx, state, pod); !status.IsSuccess() {
		return nil
	}
	for _, node := range r.nodes {
		if info, _ := snapshot.Get(node.Name); r.handle.Framework.RunFilterPlugins(ctx, state, pod, info).IsSuccess() {
			names = append(names, node.Name)
		}
	}
	return names
}

// fitsNew adds a Node with its daemons if the pod then fits it.
func (r *reference) fitsNew(pod *corev1.Pod, template *corev1.Node, name string, daemons ...*corev1.Pod) bool {
	grown, node := r.clone(), template.DeepCopy()
	node.Name, node.Labels[corev1.LabelHostname] = name, name
	grown.nodes = append(grown.nodes, node)
	for _, daemon := range daemons {
		grown.bind(daemon, name)
	}
	fits := slices.Contains(grown.fitting(pod), name)
	if fits {
		*r = grown
	}
	return fits
}
