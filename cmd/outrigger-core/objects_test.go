package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/outrigger-autoscaler/outrigger/core/settings"
)

const (
	clusterAutoscaler = "apiVersion: autoscaling.openshift.io/v1\nkind: ClusterAutoscaler\nmetadata: {name: default}\nspec: "
	machineAutoscaler = "apiVersion: autoscaling.openshift.io/v1beta1\nkind: MachineAutoscaler\nmetadata: {name: m}\nspec: "
	toWorkers         = "{minReplicas: 1, maxReplicas: 2, scaleTargetRef: {kind: MachineSet, name: workers}}\n"
)

func writeFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func liveFile(t *testing.T, path string) (*settings.Live, error) {
	return settings.NewLive(t.Context(), settings.Default(), fileSource(path), zap.NewNop())
}

func pass(duration time.Duration) {
	time.Sleep(duration)
	synctest.Wait()
}

func TestEveryFieldOfTheObjectsIsApplied(t *testing.T) {
	want := settings.Default()
	want.ExpendablePodsPriorityCutoff, want.StartupTaints = -5, []string{"example.com/starting"}
	want.Bounds = map[string]settings.Range{"openshift-cluster-api/worker-0": {Min: 3, Max: 6}}
	want.Limits = settings.Limits{
		MaxNodes: 9, Cores: settings.Range{Min: 24, Max: 40}, Memory: settings.Range{Min: 96 << 30, Max: 256 << 30},
		GPUs: map[string]settings.Range{"a100": {Max: 8}},
	}
	group, up, down := &want.Group, &want.ScaleUp, &want.ScaleDown
	group.ProvisionTime, group.UnneededTime, group.UtilizationThreshold, group.IgnoreDaemonSetsUtilization = 20*time.Minute, 40*time.Second, 0.4, true
	up.Balance, up.BalancingIgnoreLabels, up.EnforceMinSize, up.NewPodDelay = true, []string{"example.com/rack"}, true, 5*time.Second
	up.Expanders = []settings.Expander{settings.Priority, settings.LeastWaste, settings.Random}
	down.DelayAfterAdd, down.DelayAfterDelete, down.DelayAfterFailure = 10*time.Second, 20*time.Second, 30*time.Second
	down.MaxGracefulTermination, down.SkipLocalStorage, down.Cordon = 30*time.Second, false, false

	sample, err := os.ReadFile("testdata/objects.yaml")
	require.NoError(t, err)
	text := string(sample)
	list := "apiVersion: v1\nkind: List\nmetadata: {resourceVersion: ''}\nitems:\n- " + strings.NewReplacer("\n---\n", "\n- ", "\n", "\n  ").Replace(text)
	asTyped := "\ufeff" + strings.NewReplacer("\n", "\r\n", "max: 256", "max: 256 Gi", `"0.4"`, "0.4", "Enabled", "enabled", "maxNodesTotal", "MaxNodesTotal").Replace(text)
	for _, form := range []string{text, list, asTyped} {
		level := zap.NewAtomicLevel()
		current, err := followSettings(t.Context(), &flags{objectsFile: writeFile(t, form), settings: settings.Default()}, clients{}, zap.NewNop(), level)
		require.NoError(t, err)
		assert.Equal(t, want, current())
		assert.Equal(t, zap.DebugLevel, level.Level())
	}
}

func TestBadObjectsNameTheirField(t *testing.T) {
	for text, want := range map[string]string{
		clusterAutoscaler + "{resourceLimits: {maxNodeTotal: 9}}":                                                         `ClusterAutoscaler default: line 4: spec.resourceLimits: unknown key "maxNodeTotal"`,
		clusterAutoscaler + "{resourceLimits: {maxNodesTotal: -1}}":                                                       "spec.resourceLimits.maxNodesTotal: must not be negative",
		clusterAutoscaler + "{resourceLimits: {cores: {min: 8}}}":                                                         "spec.resourceLimits.cores: max is required",
		clusterAutoscaler + "{resourceLimits: {memory: {max: 96GB}}}":                                                     "spec.resourceLimits.memory.max: \"96GB\" is not a whole number of GiB",
		clusterAutoscaler + "{resourceLimits: {gpus: [{max: 1}]}}":                                                        "spec.resourceLimits.gpus: type",
		clusterAutoscaler + "{scaleDown: {unneededTime: 5s}}":                                                             "spec.scaleDown: enabled is required",
		clusterAutoscaler + "{scaleDown: {enabled: true, unneededTime: 30}}":                                              "spec.scaleDown.unneededTime: \"30\" is not a length of time with a unit",
		clusterAutoscaler + "{maxNodeProvisionTime: 0s}":                                                                  "spec.maxNodeProvisionTime: must be above 0",
		clusterAutoscaler + "{}\n---\n" + clusterAutoscaler:                                                               "ClusterAutoscaler default is given twice",
		machineAutoscaler + "{minReplicas: 3, maxReplicas: 2}":                                                            "MachineAutoscaler openshift-machine-api/m: spec.maxReplicas",
		machineAutoscaler + toWorkers + "---\n" + strings.Replace(machineAutoscaler, "name: m", "name: n", 1) + toWorkers: "both have the target openshift-machine-api/workers",
		strings.Replace(clusterAutoscaler, "/v1", "/v2", 1):                                                               "apiVersion: must be autoscaling.openshift.io/v1 or v1alpha1",
		"kind: ConfigMap":                    "kind: must be ClusterAutoscaler, MachineAutoscaler or List",
		"&self {kind: List, items: [*self]}": "a List may not hold another",
		"":                                   "the file is empty",
	} {
		_, err := liveFile(t, writeFile(t, text))
		assert.ErrorContains(t, err, want, text)
	}
}

func TestEditsApplyLiveAndABadOneKeepsTheLastGood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := writeFile(t, clusterAutoscaler+"{resourceLimits: {maxNodesTotal: 7}}")
		edit := func(spec string) { require.NoError(t, os.WriteFile(path, []byte(clusterAutoscaler+spec), 0o600)) }
		live, err := liveFile(t, path)
		require.NoError(t, err)
		go live.Follow(t.Context())
		first := live.Settings()
		pass(time.Second)
		edit("") // valid, but only half written
		pass(time.Second)
		edit("{resourceLimits: {maxNodesTotal: 7}}")
		pass(time.Minute)
		assert.Same(t, first, live.Settings())

		edit("{resourceLimits: {maxNodesTotal: nine}}")
		pass(3 * time.Second)
		assert.Equal(t, 7, live.Settings().Limits.MaxNodes)
		assert.Contains(t, live.Settings().Problem, "maxNodesTotal")
		assert.Empty(t, first.Problem)

		edit("{resourceLimits: {maxNodesTotal: 9}, scaleDown: {enabled: false, unneededTime: 1s}}")
		pass(3 * time.Second)
		want := settings.Default()
		want.Limits.MaxNodes, want.ScaleDown.Enabled = 9, false
		assert.Equal(t, want, live.Settings())
	})
}

func TestObjectsComeFromTheVersionThatTheClusterServes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		kinds := map[schema.GroupVersionResource]string{}
		for kind, versions := range objectVersions {
			for _, version := range versions {
				kinds[schema.GroupVersionResource{Group: objectGroup, Version: version, Resource: kind + "s"}] = kind + "List"
			}
		}
		client := dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), kinds, &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": objectGroup + "/v1alpha1", "kind": "ClusterAutoscaler", "metadata": map[string]any{"name": "default", "novelty": true},
			"spec": map[string]any{"resourceLimits": map[string]any{"maxNodesTotal": int64(7)}},
		}})
		outage := time.Now().Add(time.Second)
		client.PrependReactor("list", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
			if time.Now().After(outage) {
				return true, nil, errors.New("etcd is down")
			}
			on := action.GetResource()
			return on.Version != "v1alpha1" || on.Resource != "clusterautoscalers", nil, apierrors.NewNotFound(on.GroupResource(), "")
		})
		live, err := settings.NewLive(t.Context(), settings.Default(), clusterSource(client), zap.NewNop())
		require.NoError(t, err)
		go live.Follow(t.Context())
		pass(time.Minute)
		assert.Equal(t, 7, live.Settings().Limits.MaxNodes)
		assert.Contains(t, live.Settings().Problem, "etcd is down")
	})
}
