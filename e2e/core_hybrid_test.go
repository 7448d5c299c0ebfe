//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal/redfishsim"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

func TestCoreFillsTheRackBurstsToAWSAndShrinksBack(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	aws, rack := startAccount(t, awssim.Group{Name: "burst", Max: 5, BootTime: time.Second}), redfishsim.New()
	var hosts []string
	for i := range 2 {
		hosts = append(hosts, harness.StartRedfish(t, rack, redfishsim.Host{Name: fmt.Sprint("metal-", i), Threads: 16, MemoryGiB: 8, BootTime: time.Second}))
	}
	cluster := startCoreCluster(t, func() []harness.Machine {
		machines := aws.machines(awssim.Instance.ProviderID)()
		for _, host := range rack.States() {
			if size := host.Node().Status; host.Up {
				machines = append(machines, harness.Machine{Name: host.Name, Capacity: size.Capacity, Allocatable: size.Allocatable})
			}
		}
		return machines
	})
	sizes := func() []int {
		return []int{len(slices.DeleteFunc(rack.States(), func(host redfishsim.State) bool { return !host.On })), aws.sizes()[0]}
	}
	_, err := cluster.CoreV1().ConfigMaps(metav1.NamespaceSystem).Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: "cluster-autoscaler-priority-expander"}, Data: map[string]string{"priorities": "50: [rack]\n10: [burst]"},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	core := cluster.StartCore([]*harness.Provider{harness.Serve(t, aws.config()), harness.Serve(t, rackFlags(t, cluster.Cluster, hosts...)...)},
		"--expander=priority", "--max-drain-parallelism=4")

	// A Node of either kind takes one of the shop's pods.
	shop := kube.Pod("shop", "1", "5Gi")
	cluster.deploy(2, shop)
	cluster.awaitRunning(shop, 2)
	require.Equal(t, []int{2, 0}, sizes())
	cluster.deploy(4, shop)
	cluster.awaitRunning(shop, 4)
	require.Equal(t, []int{2, 2}, sizes())

	// The checkout starts on AWS, one to a Node, and may move anywhere later.
	checkout := kube.Pod("checkout", "600m", "100Mi", func(pod *corev1.Pod) { pod.Spec.NodeSelector = map[string]string{"checkout": "yes"} })
	cluster.allow(func(node corev1.Node) bool { return node.Labels["pool"] == "burst" })
	cluster.deploy(2, checkout)
	cluster.awaitRunning(checkout, 2)
	cluster.allow(func(corev1.Node) bool { return true })
	budgets := cluster.PolicyV1().PodDisruptionBudgets(metav1.NamespaceDefault)
	_, err = budgets.Create(ctx, kube.Budget("checkout", 2), metav1.CreateOptions{})
	require.NoError(t, err)
	fewest := cluster.followServing(checkout)

	// The ReplicaSet gives up its newest pods, which are on AWS. The budget alone then keeps those Nodes.
	cluster.deploy(2, shop)
	cluster.awaitRunning(shop, 2)
	core.RunFor(8 * time.Second)
	require.Equal(t, []int{2, 2}, sizes())

	_, err = budgets.Patch(ctx, "checkout", types.MergePatchType, []byte(`{"spec": {"minAvailable": 1}}`), metav1.PatchOptions{})
	require.NoError(t, err)
	harness.Eventually(t, func(t *assert.CollectT) { assert.Equal(t, []int{2, 0}, sizes()) })
	cluster.deploy(0, shop)
	harness.Eventually(t, func(t *assert.CollectT) { assert.Equal(t, []int{1, 0}, sizes()) })
	cluster.awaitRunning(checkout, 2)
	assert.Equal(t, 1, fewest())
	assert.Equal(t, 2, aws.Launched())
	cluster.awaitEvent("ScaleDown", "deleting pod for node scale down")
	status, err := cluster.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, "cluster-autoscaler-status", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Contains(t, status.Data["status"], "name: rack")
}

// allow lets the checkout run on these Nodes.
func (c coreCluster) allow(chosen func(corev1.Node) bool) {
	nodes, err := c.CoreV1().Nodes().List(c.t.Context(), metav1.ListOptions{})
	require.NoError(c.t, err)
	for _, node := range nodes.Items {
		if chosen(node) {
			_, err := c.CoreV1().Nodes().Patch(c.t.Context(), node.Name, types.MergePatchType, []byte(`{"metadata": {"labels": {"checkout": "yes"}}}`), metav1.PatchOptions{})
			require.NoError(c.t, err)
		}
	}
}

// followServing sees every change to an app's pods until its result is called, which gives the fewest that served.
func (c coreCluster) followServing(app *corev1.Pod) (fewest func() int) {
	pods, options := c.CoreV1().Pods(app.Namespace), metav1.ListOptions{LabelSelector: "app=" + app.Name}
	list, err := pods.List(c.t.Context(), options)
	require.NoError(c.t, err)
	options.ResourceVersion = list.ResourceVersion
	watcher, err := pods.Watch(c.t.Context(), options)
	require.NoError(c.t, err)
	serving, result := map[string]bool{}, make(chan int, 1)
	for _, pod := range list.Items {
		serving[pod.Name] = true
	}
	go func() {
		least := len(serving)
		for event := range watcher.ResultChan() {
			if pod, is := event.Object.(*corev1.Pod); is {
				if delete(serving, pod.Name); event.Type != watch.Deleted && kube.Serving(pod) {
					serving[pod.Name] = true
				}
			}
			least = min(least, len(serving))
		}
		result <- least
	}()
	return func() int {
		watcher.Stop()
		return <-result
	}
}
