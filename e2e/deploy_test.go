//go:build e2e

package e2e

import (
	"crypto/x509"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers/machineset/machinesim"
)

var quickScaleDown = []string{"--scan-interval=1s", "--scale-down-unneeded-time=2s", "--scale-down-delay-after-add=2s", "--node-delete-delay-after-taint=1s"}

// scaleByHand adds a machine to a group and removes it, as an autoscaler would.
func (s site) scaleByHand(provider *harness.Container, client credentials.TransportCredentials, group string) {
	ctx, p := s.t.Context(), provider.Dial(client)
	harness.Eventually(s.t, func(t *assert.CollectT) { assert.NoError(t, increase(ctx, p, group, 1)) })
	node := s.waitForNodes(path.Base(group), 1)[0]
	harness.Eventually(s.t, func(t *assert.CollectT) {
		assert.NoError(t, deleteNode(ctx, p, group, &pb.ExternalGrpcNode{Name: node.Name, ProviderID: node.Spec.ProviderID}))
	})
	s.waitForNodes(path.Base(group), 0)
	harness.Eventually(s.t, func(t *assert.CollectT) { assert.Empty(t, instanceIDs(ctx, t, p, group)) })
	assertNothingDenied(s.t, provider)
}

// autoscale has the release's autoscaler grow a pool for each pod in turn, and then drain and remove those Nodes.
func (s site) autoscale(pods harness.Workload, pools ...string) {
	ctx := s.t.Context()
	s.StartScheduler()
	autoscaler := s.Run(autoscalerPod, "autoscaler", quickScaleDown...)
	for i, pool := range pools {
		s.AddPods(pods, 1)
		s.WaitForRunning(pods, i+1)
		_, err := s.CoreV1().Pods(metav1.NamespaceDefault).Create(ctx, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "evict-from-" + pool, Annotations: map[string]string{"cluster-autoscaler.kubernetes.io/safe-to-evict": "true"}},
			Spec:       corev1.PodSpec{NodeName: s.waitForNodes(pool, 1)[0].Name, Containers: []corev1.Container{{Name: "main", Image: "none"}}},
		}, metav1.CreateOptions{})
		require.NoError(s.t, err)
	}
	s.DeletePods(pods)
	for _, pool := range pools {
		s.waitForNodes(pool, 0)
	}
	assert.Contains(s.t, s.Kubectl("get", "events", "--all-namespaces"), "TriggeredScaleUp")
	assert.Contains(s.t, s.Kubectl("get", "configmaps", "--all-namespaces"), "cluster-autoscaler-status")
	assertNothingDenied(s.t, autoscaler)
}

func assertNothingDenied(t *testing.T, container *harness.Container) {
	for line := range strings.Lines(container.Log()) {
		assert.NotRegexp(t, "(?i)forbidden|may not", line)
	}
}

func (s site) may(account, verb, group, resource, namespace string) bool {
	review, err := s.AuthorizationV1().SubjectAccessReviews().Create(s.t.Context(), &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:               "system:serviceaccount:outrigger:" + account,
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Group: group, Resource: resource, Namespace: namespace},
	}}, metav1.CreateOptions{})
	require.NoError(s.t, err)
	return review.Status.Allowed
}

func TestDeploySidecar(t *testing.T) {
	t.Parallel()
	s := startSite(t, "sidecar", machinesim.Set{})
	s.scaleByHand(s.Run(autoscalerPod, "aws"), insecure.NewCredentials(), awsPool)
}

func TestDeployStockAutoscaler(t *testing.T) {
	harness.NeedStockAutoscaler(t)
	for example, provider := range map[string]struct{ pod, name, pool string }{
		"sidecar": {autoscalerPod, "aws", awsPool}, "standalone-cert-manager": {"outrigger-ovirt", "ovirt", ovirtPool},
	} {
		t.Run(example, func(t *testing.T) {
			t.Parallel()
			s := startSite(t, example, machinesim.Set{})
			s.Run(provider.pod, provider.name)
			s.autoscale(nodeSized(provider.pool), provider.pool)
		})
	}
}

func TestDeployStandaloneWithCertManager(t *testing.T) {
	t.Parallel()
	s := startSite(t, "standalone-cert-manager", machinesim.Set{})
	s.scaleByHand(s.Run("outrigger-ovirt", "ovirt"), s.Client(autoscalerPod), ovirtPool)

	t.Log("a provider that may not take Leases does not start")
	s.Kubectl("patch", "role", "-n", harness.ReleaseName, "outrigger:outrigger-ovirt", "--type=json", `--patch=[{"op": "remove", "path": "/rules/0"}]`)
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.False(t, s.may("outrigger-ovirt", "update", "coordination.k8s.io", "leases", harness.ReleaseName))
	})
	second, _ := s.Launch("outrigger-ovirt", "ovirt", "--address="+harness.FreeAddress(t), "--metrics-address="+harness.FreeAddress(t))
	assert.NotZero(t, second.ExitCode())
	assert.Contains(t, second.Log(), "may not get leases")
}

func TestDeployStandaloneWithSecrets(t *testing.T) {
	t.Parallel()
	s := startSite(t, "standalone-secrets", machinesim.Set{Name: workerSet, API: machinesim.ClusterAPIv1beta2, Deployment: true})
	for name, group := range map[string]string{"racks": rackPool, "cluster-api": workerSet} {
		s.AddSecret(name+"-tls", s.Certificate(name, x509.ExtKeyUsageServerAuth, "outrigger-"+name+".outrigger.svc"))
		provider := s.Run("outrigger-"+name, name)
		s.scaleByHand(provider, s.Client("cluster-autoscaler"), group)

		reader := provider.Dial(s.Client("on-call"))
		assert.Empty(t, instanceIDs(t.Context(), t, reader, group))
		assert.Equal(t, codes.PermissionDenied, status.Code(increase(t.Context(), reader, group, 1)))
		_, err := provider.Dial(s.Client("stranger")).NodeGroups(t.Context(), &pb.NodeGroupsRequest{})
		assert.Error(t, err)
	}
	assert.True(t, s.may("outrigger-cluster-api", "delete", "cluster.x-k8s.io", "machines", harness.MachineNamespace))
	assert.False(t, s.may("outrigger-cluster-api", "delete", "cluster.x-k8s.io", "machines", metav1.NamespaceDefault))
	assert.False(t, s.may("outrigger-racks", "delete", "cluster.x-k8s.io", "machines", harness.MachineNamespace))
}

func TestDeployCore(t *testing.T) {
	t.Parallel()
	s := startSite(t, "core", machinesim.Set{})
	racks, aws := s.Run("outrigger-racks", "racks"), s.Run("outrigger-aws", "aws")
	t.Log("the rack is filled first, though AWS would waste less")
	s.autoscale(harness.Workload{Name: "anywhere", CPU: "1500m", Memory: "2Gi"}, rackPool, awsPool)
	assertNothingDenied(t, racks)
	assertNothingDenied(t, aws)

	for account, deletesNodes := range map[string]bool{autoscalerPod: false, "outrigger-aws": false, "outrigger-racks": true} {
		assert.Equal(t, deletesNodes, s.may(account, "delete", "", "nodes", ""), account)
		assert.False(t, s.may(account, "get", "", "secrets", harness.ReleaseName), account)
		assert.False(t, s.may(account, "update", "", "configmaps", metav1.NamespaceSystem), account)
	}
}

func TestDeployOpenShift(t *testing.T) {
	t.Parallel()
	s := startSite(t, "openshift", machinesim.Set{Name: "openshift-machine-api/" + setPool, API: machinesim.OpenShift})
	provider := s.Run(autoscalerPod, "machines")
	s.autoscale(nodeSized(setPool), setPool)
	assertNothingDenied(t, provider)
}
