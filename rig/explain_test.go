package rig_test

import (
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-autoscaler/pkg/clusterstate/api"
	"sigs.k8s.io/yaml"

	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
	"github.com/outrigger-autoscaler/outrigger/rig"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

func (w *world) status() (status api.ClusterAutoscalerStatus) {
	stored := kube.Get[*corev1.ConfigMap](w.Cluster, metav1.NamespaceSystem, "cluster-autoscaler-status")
	require.NotNil(w.t, stored)
	require.NoError(w.t, yaml.UnmarshalStrict([]byte(stored.Data["status"]), &status))
	return status
}

// metric reads a series, named less "cluster_autoscaler_", which must exist.
func (w *world) metric(name string, label ...string) float64 {
	families, err := w.core.Metrics.Gather()
	require.NoError(w.t, err)
	for _, family := range families {
		for _, series := range family.GetMetric() {
			if family.GetName() == "cluster_autoscaler_"+name && (len(label) == 0 || series.GetLabel()[0].GetValue() == label[0]) {
				return series.GetGauge().GetValue() + series.GetCounter().GetValue()
			}
		}
	}
	require.FailNow(w.t, "no such series", "%s %v", name, label)
	return 0
}

func TestAPendingPodIsToldWhyNotForEachGroup(t *testing.T) {
	scenario(t, func(w *world) {
		w.aws(
			awssim.Group{Name: "tiny", Max: 9},
			awssim.Group{Name: "full", Max: 0, InstanceType: "m5.2xlarge"},
			awssim.Group{Name: "tainted", Max: 9, InstanceType: "m5.2xlarge", Tags: map[string]string{rig.TaintTag + "dedicated": "batch:NoSchedule"}},
			awssim.Group{Name: "scarce", Max: 9, InstanceType: "m5.2xlarge", LaunchError: awssim.SoldOut})
		_, server := w.aws(awssim.Group{Name: "unheard", Max: 9})
		server.Kill()
		w.Apply(kube.Replicas(1, kube.Pod("web", "6", "1Gi")))
		w.start()
		w.pass(time.Minute)
		for _, reason := range []string{"tiny: Insufficient cpu", "full: max node group size", "tainted: node(s) had untolerated taint", "scarce: backed off", "provider aws-unheard"} {
			w.Contains(w.refusal("web"), reason)
		}
		told := len(w.events("NotTriggerScaleUp", "web"))
		w.pass(settle)
		w.Len(w.events("NotTriggerScaleUp", "web"), told, "it is not told the same again")
	})
}

func TestEventsStatusAndMetricsFollowAScaleUpAndDown(t *testing.T) {
	scenario(t, func(w *world) {
		w.controlPlane()
		w.aws(awssim.Group{Name: "web", Min: 1, Max: 9, Desired: 1})
		w.large("web", 3)
		w.start(quickly, "--cores-total=2:50")
		w.pass(20 * time.Second)
		w.Equal(slices.Repeat([]string{"pod triggered scale-up: [{web 1->3 (max: 9)}]"}, 2), w.events("TriggeredScaleUp", "web"))
		w.Len(w.events("ScaledUpGroup", "cluster-autoscaler-status"), 1)
		status := w.status()
		w.EqualValues("Running", status.AutoscalerStatus)
		w.EqualValues("InProgress", status.ClusterWide.ScaleUp.Status)
		health := status.NodeGroups[0].Health
		w.Equal([]int{1, 3, 9, 1, 2}, []int{health.MinSize, health.CloudProviderTarget, health.MaxSize, health.NodeCounts.Registered.Ready, health.NodeCounts.Unregistered})
		w.Equal([]float64{2, 2, 4, 18, 50, 3, 1}, []float64{
			w.metric("scaled_up_nodes_total"), w.metric("unschedulable_pods_count"), w.metric("nodes_count", "ready"), w.metric("cluster_cpu_current_cores"),
			w.metric("cpu_limits_cores", "maximum"), w.metric("node_group_target_count", "web"), w.metric("cluster_safe_to_autoscale"),
		})

		w.pass(time.Minute)
		w.EqualValues("NoActivity", w.status().ClusterWide.ScaleUp.Status)
		w.large("web", 1)
		w.pass(25 * time.Second)
		w.Equal(2, w.status().ClusterWide.ScaleDown.Candidates)
		w.Equal(2.0, w.metric("unneeded_nodes_count"))
		w.pass(settle)
		w.Equal(2.0, w.metric("scaled_down_nodes_total", "empty"))
		w.EqualValues("NoCandidates", w.status().ClusterWide.ScaleDown.Status)
		w.WithinDuration(time.Now(), w.status().ClusterWide.Health.LastProbeTime.Time, 75*time.Second)
		w.Empty(w.complaints())
	})
}

func TestADryRunSaysWhatItWouldDoAndWritesNothing(t *testing.T) {
	scenario(t, func(w *world) {
		account, _ := w.aws(awssim.Group{Name: "idle", Max: 9, Desired: 1}, awssim.Group{Name: "web", Max: 9}, awssim.Group{Name: "lost", Max: 9, Desired: 1})
		w.OnJoin(func(machine rig.Machine, _ *corev1.Node) bool { return machine.Group != "lost" })
		w.large("web", 2, inPool("web"))
		w.start(quickly, "--dry-run --max-node-provision-time=1m")
		var writes atomic.Int32
		w.core.Intercept(func(request kube.Request) error {
			if !slices.Contains([]string{"get", "list", "watch"}, request.GetVerb()) {
				writes.Add(1)
			}
			return nil
		})
		w.pass(settle)
		w.Equal(1, w.logged("would grow web from 0 to 2"))
		w.Equal(1, w.logged("would give up 1 machines of lost"))
		w.large("web", 0)
		w.pass(settle)
		w.Equal(1, w.logged("would remove Node "+w.Machines("idle")[0].Name))
		w.Zero(writes.Load())
		w.Zero(account.Launched())
		w.Empty(account.Terminated())
	})
}
