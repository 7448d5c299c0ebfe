//go:build e2e || bench

package harness

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ReleaseName is also the namespace of the release, as in the plain manifests.
const ReleaseName = "outrigger"

// InDeploy gives the path of something under deploy/.
func InDeploy(t testing.TB, path string) string {
	absolute, err := filepath.Abs(filepath.Join("..", "deploy", path))
	require.NoError(t, err)
	return absolute
}

// Helm runs a command such as template or install on the chart, with one of its examples.
func Helm(t testing.TB, verb, example string, args ...string) (string, error) {
	output, err := Command(t, Tool(t, "helm"), append([]string{
		verb, ReleaseName, InDeploy(t, "chart"), "--namespace=" + ReleaseName, "--values=" + InDeploy(t, "chart/examples/"+example+".yaml"),
	}, args...)...).CombinedOutput()
	return string(output), err
}

// Kubectl runs a command as the administrator, which must succeed.
func (c *Cluster) Kubectl(args ...string) string {
	c.t.Helper()
	output, err := Command(c.t, Tool(c.t, "kubectl"), append([]string{"--kubeconfig=" + c.Kubeconfig}, args...)...).CombinedOutput()
	require.NoError(c.t, err, "%s", output)
	return string(output)
}

// Release is the chart installed in a cluster that has no kubelet. Its containers run as processes.
type Release struct {
	*Cluster
	// Hosts replaces the example's infrastructure with simulators, and Env is added to every container's.
	Hosts *strings.Replacer
	Env   []string

	authority
	// listeners are the loopback addresses that stand for "deployment:port".
	listeners map[string]string
}

// Install runs `helm install` in a namespace that enforces the restricted Pod Security profile.
// It then does what cert-manager would.
func (c *Cluster) Install(example string, args ...string) *Release {
	c.t.Helper()
	var crds []string
	for _, crd := range []struct{ group, kind string }{
		{"cert-manager.io", "Certificate"}, {"cert-manager.io", "Issuer"}, {"monitoring.coreos.com", "PodMonitor"}, {"monitoring.coreos.com", "PrometheusRule"},
	} {
		crds = append(crds, fmt.Sprintf(minimalCRD, strings.ToLower(crd.kind)+"s", crd.group, crd.kind, "v1"))
	}
	file := WriteFile(c.t, "crds.yaml", strings.Join(crds, "---"))
	c.Kubectl("create", "-f", file)
	c.Kubectl("wait", "--for=condition=Established", "--timeout="+patience.String(), "-f", file)
	_, err := c.CoreV1().Namespaces().Create(c.t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: ReleaseName, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}, metav1.CreateOptions{})
	require.NoError(c.t, err)

	c.Kubectl("apply", "--dry-run=server", "--validate=strict", "-f", InDeploy(c.t, "manifests/"+example+".yaml"))
	output, err := Helm(c.t, "install", example, append(args, "--kubeconfig="+c.Kubeconfig)...)
	require.NoError(c.t, err, output)
	r := &Release{Cluster: c, Hosts: strings.NewReplacer(), authority: newAuthority(c.t), listeners: map[string]string{}}
	r.issueCertificates()
	return r
}

// AddSecret makes a Secret that the example asks its user for.
func (r *Release) AddSecret(name string, files map[string]string) {
	r.t.Helper()
	_, err := r.CoreV1().Secrets(ReleaseName).Create(r.t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, StringData: files}, metav1.CreateOptions{})
	require.NoError(r.t, err)
}
