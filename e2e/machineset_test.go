//go:build e2e

package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers/machineset/machinesim"
)

const workerSet = harness.MachineNamespace + "/workers"

// documentedMachineSetAccess writes a kubeconfig with the manual's ClusterRole and the server's own needs, and no more.
func documentedMachineSetAccess(t *testing.T, cluster *harness.Cluster) string {
	ctx, create := t.Context(), metav1.CreateOptions{}
	page, err := os.ReadFile("../docs/machineset.md")
	require.NoError(t, err)
	var role rbacv1.ClusterRole
	require.NoError(t, yaml.UnmarshalStrict(regexp.MustCompile("apiVersion: rbac[^`]*").Find(page), &role))
	role.Rules = append(role.Rules,
		rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"nodes"}, Verbs: []string{"list", "watch"}},
		rbacv1.PolicyRule{APIGroups: []string{"coordination.k8s.io"}, Resources: []string{"leases"}, Verbs: []string{"get", "create", "update"}})
	_, err = cluster.RbacV1().ClusterRoles().Create(ctx, &role, create)
	require.NoError(t, err)
	name, accounts := metav1.ObjectMeta{Name: role.Name}, cluster.CoreV1().ServiceAccounts(metav1.NamespaceDefault)
	_, err = accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: name}, create)
	require.NoError(t, err)
	_, err = cluster.RbacV1().ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name},
		Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Name: role.Name, Namespace: metav1.NamespaceDefault}},
	}, create)
	require.NoError(t, err)
	token, err := accounts.CreateToken(ctx, role.Name, &authenticationv1.TokenRequest{}, create)
	require.NoError(t, err)
	return cluster.KubeconfigFor(token.Status.Token)
}

func machinesOf(t require.TestingT, controller *machinesim.Controller, group string) []machinesim.Machine {
	machines, err := controller.Machines(group)
	require.NoError(t, err)
	return machines
}

func waitForMachines(t *testing.T, controller *machinesim.Controller, group string, want []machinesim.Machine) {
	t.Helper()
	harness.Eventually(t, func(t *assert.CollectT) {
		count, annotations, err := controller.Count(group)
		require.NoError(t, err)
		assert.Equal(t, len(want), count)
		assert.NotContains(t, annotations, "outrigger/removing-v1")
		assert.ElementsMatch(t, want, machinesOf(t, controller, group))
	})
}

func TestMachineSetsOnARealAPIServer(t *testing.T) {
	t.Parallel()
	for name, set := range map[string]machinesim.Set{
		"OpenShift":                 {API: machinesim.OpenShift, DeletePolicy: "Oldest"},
		"v1beta1 MachineSet":        {API: machinesim.ClusterAPIv1beta1},
		"v1beta2 MachineDeployment": {API: machinesim.ClusterAPIv1beta2, Deployment: true},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cluster := t.Context(), harness.StartCluster(t)
			set.Name, set.Max, set.Replicas = workerSet, 12, 8
			controller := cluster.StartMachineController(set.API, set)
			// Cluster API's Nodes say whose they are, so no --cluster-name is needed.
			_, err := cluster.CoreV1().Nodes().Create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "control-plane", Annotations: map[string]string{
				"cluster.x-k8s.io/cluster-name": "sim", "cluster.x-k8s.io/cluster-namespace": harness.MachineNamespace,
			}}}, metav1.CreateOptions{})
			require.NoError(t, err)
			flags := []string{"--cloud-provider=machineset", "--kubeconfig=" + documentedMachineSetAccess(t, cluster)}
			instances := []*harness.Provider{harness.Serve(t, flags...), harness.Serve(t, flags...)}
			provider, before := instances[0], machinesOf(t, controller, workerSet)
			assert.EqualValues(t, 4, templateNode(ctx, t, provider, workerSet).Status.Capacity.Cpu().Value())
			remove := func(through *harness.Provider, m machinesim.Machine) error {
				return deleteNode(ctx, through, workerSet, &pb.ExternalGrpcNode{Name: m.Node, ProviderID: m.ProviderID})
			}

			t.Log("two instances remove five nodes at once")
			var deletes errgroup.Group
			for i, m := range before[3:] {
				deletes.Go(func() error { return remove(instances[i%2], m) })
			}
			require.NoError(t, deletes.Wait())
			waitForMachines(t, controller, workerSet, before[:3])
			instances[1].Terminate()

			t.Log("Machines that get no host are given up")
			controller.FailLaunches(workerSet, machinesim.NoHost)
			require.NoError(t, increase(ctx, provider, workerSet, 2))
			harness.Eventually(t, func(t *assert.CollectT) { assert.Len(t, machinesOf(t, controller, workerSet), 5) })
			harness.Eventually(t, func(t *assert.CollectT) {
				_, err := provider.NodeGroupDecreaseTargetSize(ctx, &pb.NodeGroupDecreaseTargetSizeRequest{Id: workerSet, Delta: -2})
				assert.NoError(t, err)
			})
			waitForMachines(t, controller, workerSet, before[:3])

			t.Log("a mark left by a crash is taken back")
			require.NoError(t, controller.PatchMachine(workerSet, before[0].Name, machinesim.Fields{"metadata": machinesim.Fields{
				"annotations": machinesim.Fields{"outrigger/marked-v1": "1", set.API.Group + "/delete-machine": time.Now().Format(time.RFC3339)},
			}}))
			waitForMachines(t, controller, workerSet, before[:3])

			t.Log("a removal that an increase overtakes is finished")
			controller.Hold(true)
			require.NoError(t, remove(provider, before[2]))
			require.NoError(t, increase(ctx, provider, workerSet, 1))
			controller.FailLaunches(workerSet, nil)
			controller.Hold(false)
			harness.Eventually(t, func(t *assert.CollectT) {
				ids := instanceIDs(ctx, t, provider, workerSet)
				assert.Len(t, ids, 3)
				assert.Subset(t, ids, []string{before[0].ProviderID, before[1].ProviderID})
				assert.NotContains(t, ids, before[2].ProviderID)
			})

			if set.API != machinesim.OpenShift {
				t.Log("a paused Cluster takes no order")
				require.NoError(t, controller.PauseCluster(workerSet, true))
				assert.ErrorContains(t, increase(ctx, provider, workerSet, 1), "Cluster spec.paused")
			}
		})
	}
}

func TestMachineSetsInASeparateManagementCluster(t *testing.T) {
	t.Parallel()
	ctx, management, workload := t.Context(), harness.StartCluster(t), harness.StartCluster(t)
	management.StartMachineController(machinesim.OpenShift,
		machinesim.Set{Name: workerSet, Cluster: "prod", Max: 3, Replicas: 1},
		machinesim.Set{Name: harness.MachineNamespace + "/own", Cluster: "management", Max: 3, Replicas: 1})
	config := harness.WriteFile(t, "outrigger.yaml", strings.Join([]string{
		"kubeconfig: " + workload.Kubeconfig, "clusterName: prod",
		"backends: [{machineset: {namespaces: [" + harness.MachineNamespace + "], kubeconfig: " + management.Kubeconfig + "}}]",
	}, "\n"))
	provider := harness.Serve(t, "--config="+config)

	reply, err := provider.NodeGroups(ctx, &pb.NodeGroupsRequest{})
	require.NoError(t, err)
	require.Len(t, reply.GetNodeGroups(), 1)
	assert.Equal(t, workerSet, reply.GetNodeGroups()[0].GetId())
	assert.NoError(t, increase(ctx, provider, workerSet, 1))
}
