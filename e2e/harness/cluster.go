//go:build e2e || bench

package harness

import (
	"crypto/rand"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// Cluster is a real etcd and kube-apiserver with RBAC, and an administrator's client.
type Cluster struct {
	kubernetes.Interface
	Config *rest.Config
	// Kubeconfig is the path of the administrator's kubeconfig.
	Kubeconfig string

	t           testing.TB
	url, caFile string
}

// StartCluster starts an empty cluster with no scheduler, controllers or Nodes.
func StartCluster(t testing.TB) *Cluster {
	t.Helper()
	etcd, peers := "http://"+FreeAddress(t), "http://"+FreeAddress(t)
	Start(t, Command(t, Tool(t, "etcd"), "--data-dir=data", "--unsafe-no-fsync",
		"--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers))

	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	require.NoError(t, err)
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	require.NoError(t, err)
	address, token, signingFile := FreeAddress(t), rand.Text(), WriteFile(t, "accounts.key", string(signingKey))
	c := &Cluster{t: t, url: "https://" + address, caFile: WriteFile(t, "server.crt", string(certificate))}
	server := Start(t, Command(t, Tool(t, "kube-apiserver"), "--etcd-servers="+etcd,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+Port(address), "--endpoint-reconciler-type=none",
		"--tls-cert-file="+c.caFile, "--tls-private-key-file="+WriteFile(t, "server.key", string(key)),
		"--token-auth-file="+WriteFile(t, "tokens.csv", token+",admin,admin,system:masters\n"), "--authorization-mode=RBAC",
		"--service-account-issuer="+c.url, "--service-account-key-file="+signingFile, "--service-account-signing-key-file="+signingFile,
		"--service-cluster-ip-range=10.96.0.0/16",
		// Both wait for controllers that are not running.
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition"))

	c.Kubeconfig = c.KubeconfigFor(token)
	c.Config, err = clientcmd.BuildConfigFromFlags("", c.Kubeconfig)
	require.NoError(t, err)
	c.Config.QPS = -1
	c.Interface, err = kubernetes.NewForConfig(c.Config)
	require.NoError(t, err)
	server.WaitUntil(pollInterval, func() error {
		if _, err := c.CoreV1().Namespaces().Get(t.Context(), metav1.NamespaceDefault, metav1.GetOptions{}); err != nil {
			return err
		}
		return c.Discovery().RESTClient().Get().AbsPath("/readyz").Do(t.Context()).Error()
	})
	return c
}

// KubeconfigFor writes a kubeconfig for a bearer token, such as a service account's.
func (c *Cluster) KubeconfigFor(token string) string {
	return WriteFile(c.t, "kubeconfig", fmt.Sprintf(`
apiVersion: v1
kind: Config
clusters: [{name: test, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: test, user: {token: %q}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
current-context: test
`, c.url, c.caFile, token))
}

// StartScheduler runs the real kube-scheduler.
func (c *Cluster) StartScheduler() {
	c.startComponent("kube-scheduler")
}

// StartControllerManager runs the real controllers, except the one that would
// miss the heartbeats of stand-in kubelets.
func (c *Cluster) StartControllerManager() {
	c.startComponent("kube-controller-manager", "--controllers=*,-node-lifecycle-controller", "--flex-volume-plugin-dir=plugins")
}

func (c *Cluster) startComponent(name string, args ...string) {
	args = append(args, "--kubeconfig="+c.Kubeconfig, "--leader-elect=false", "--secure-port=0")
	Start(c.t, Command(c.t, Tool(c.t, name), args...))
}
