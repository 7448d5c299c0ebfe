//go:build e2e || bench

package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"

	"github.com/outrigger-autoscaler/outrigger/providers/machineset/machinesim"
)

// MachineNamespace is made by InstallMachineAPI.
const MachineNamespace = "machines"

const minimalCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s}
spec:
  group: %[2]s
  scope: Namespaced
  names: {plural: %[1]s, kind: %[3]s}
  versions:
    - name: %[4]s
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

// InstallMachineAPI applies an API's CRDs: the published ones where the shared data has them, or else minimal ones.
func (c *Cluster) InstallMachineAPI(api machinesim.API) {
	c.t.Helper()
	ctx, client := c.t.Context(), dynamic.NewForConfigOrDie(c.Config)
	_, err := c.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: MachineNamespace}}, metav1.CreateOptions{})
	require.NoError(c.t, err)
	// The published Cluster API CRDs store v1beta2, and would need their webhook to serve v1beta1.
	prefix := map[machinesim.API]string{machinesim.OpenShift: "openshift-", machinesim.ClusterAPIv1beta2: "capi-"}[api]
	for _, kind := range api.Kinds() {
		resource := kind.Resource()
		text, err := os.ReadFile(filepath.Join("..", "..", "shared", "data", "crds", prefix+resource.Resource+".yaml"))
		if errors.Is(err, fs.ErrNotExist) {
			c.t.Logf("using a minimal CRD for %s", resource.GroupResource())
			text, err = fmt.Appendf(nil, minimalCRD, resource.Resource, kind.Group, kind.Kind, kind.Version), nil
		}
		var crd unstructured.Unstructured
		require.NoError(c.t, errors.Join(err, yaml.Unmarshal(text, &crd)))
		crds := schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
		_, err = client.Resource(crds).Create(ctx, &crd, metav1.CreateOptions{})
		require.NoError(c.t, err)
		Eventually(c.t, func(t *assert.CollectT) {
			served, err := c.Discovery().ServerResourcesForGroupVersion(resource.GroupVersion().String())
			require.NoError(t, err)
			require.Contains(t, fmt.Sprint(served.APIResources), resource.Resource+"/status")
			_, err = client.Resource(resource).List(ctx, metav1.ListOptions{})
			require.NoError(t, err)
		})
	}
}

// StartMachineController installs the API and runs the stand-in for its controllers, with the sets.
func (c *Cluster) StartMachineController(api machinesim.API, sets ...machinesim.Set) *machinesim.Controller {
	c.t.Helper()
	c.InstallMachineAPI(api)
	controller, err := machinesim.StartController(c.t.Context(), c.Config, api)
	require.NoError(c.t, err)
	c.t.Cleanup(controller.Close)
	for _, set := range sets {
		set.API = api
		require.NoError(c.t, controller.AddSet(set))
	}
	return controller
}
