//go:build e2e

package e2e

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
)

// manifestObjects reads YAML documents, so that a release of Helm that spaces them differently changes nothing.
func manifestObjects(t *testing.T, text string) (objects []unstructured.Unstructured) {
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		var object unstructured.Unstructured
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		require.NoError(t, err)
		if object.Object != nil {
			objects = append(objects, object)
		}
	}
}

func rendered(t *testing.T, example string, args ...string) []unstructured.Unstructured {
	text, err := harness.Helm(t, "template", example, args...)
	require.NoError(t, err, text)
	return manifestObjects(t, text)
}

func TestDeployManifestsAreUpToDate(t *testing.T) {
	t.Parallel()
	examples, _ := filepath.Glob(harness.InDeploy(t, "chart/examples/*.yaml"))
	manifests, _ := filepath.Glob(harness.InDeploy(t, "manifests/*.yaml"))
	require.NotEmpty(t, examples)
	require.Len(t, manifests, len(examples), "run `make manifests`")
	for _, manifest := range manifests {
		text, err := os.ReadFile(manifest)
		require.NoError(t, err)
		assert.Equal(t, rendered(t, strings.TrimSuffix(filepath.Base(manifest), ".yaml")), manifestObjects(t, string(text)), "run `make manifests`")
	}
}

func TestDeployRestartsNothingForAnEditedConfig(t *testing.T) {
	t.Parallel()
	before, after := rendered(t, "core"), rendered(t, "core", `--set-json=providers.aws.config.backends=[{"aws": {"groups": [{"name": "other"}]}}]`)
	require.Len(t, after, len(before))
	var changed []string
	for i, object := range after {
		if !assert.ObjectsAreEqual(before[i], object) {
			changed = append(changed, object.GetKind()+" "+object.GetName())
		}
	}
	assert.Equal(t, []string{"Secret outrigger-aws"}, changed)
}

func TestDeployRefusesBadValues(t *testing.T) {
	t.Parallel()
	const second = `{"config": {"backends": [{"machineset": {}}]}}`
	for _, c := range []struct{ example, set, message string }{
		{"sidecar", `image=""`, "image: required"},
		{"sidecar", `autoscaler.image=""`, "autoscaler.image: required"},
		{"sidecar", `autoscaler.kind="none"`, "a sidecar needs the chart's autoscaler"},
		{"sidecar", `autoscaler.replica=2`, "'replica' not allowed"},
		{"sidecar", `autoscaler.args=["--leader-elect=false"]`, "keeps two autoscalers from acting at once"},
		{"sidecar", `autoscaler.args=["--namespace=other"]`, "the chart sets --namespace"},
		{"sidecar", `autoscaler.objectsFromCluster=true`, "only the core reads them"},
		{"sidecar", `providers.second=` + second, "the stock autoscaler calls only one"},
		{"sidecar", `providers.aws.replicas=2`, "a sidecar has no pod"},
		{"sidecar", `providers.aws.args=["--kubeconfig="]`, "the chart sets --kubeconfig"},
		{"sidecar", `providers.aws.config.Insecure=true`, "config.Insecure: the chart sets this"},
		{"core", `providers.autoscaler=` + second, "the chart uses that name"},
		{"core", `providers.` + strings.Repeat("a", 60) + `=` + second, "over 63 characters"},
		{"core", `providers.aws.config.backends=[{"oVirt": {}}]`, "'oVirt' not allowed"},
		{"core", `providers.aws.config.backends=[{"aws": {"groups": [{"labels": {"version": 1.10}}]}}]`, "labels/version': got number, want string"},
		{"core", `tls.certManager=false`, "autoscaler.tlsSecret: required"},
		{"standalone-secrets", `providers.second=` + second, "providers.second.tlsSecret: required"},
		{"standalone-secrets", `networkPolicy.clients=[]`, "nothing can call the providers"},
	} {
		output, err := harness.Helm(t, "template", c.example, "--set-json="+c.set)
		if assert.Error(t, err, c.set) {
			assert.Contains(t, output, c.message)
		}
	}
}
