package main

import (
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/cmd/internal/yamlfile"
	"github.com/outrigger-autoscaler/outrigger/core/settings"
)

// OpenShift's objects are refused, or give settings that the planner can work with and leave the flags' own alone.
func FuzzObjects(f *testing.F) {
	sample, err := os.ReadFile("testdata/objects.yaml")
	require.NoError(f, err)
	f.Add(sample)
	f.Add([]byte("{kind: List, items: [{apiVersion: autoscaling.openshift.io/v1, kind: ClusterAutoscaler, metadata: {name: a}, spec: {maxPodGracePeriod: 2147483647, resourceLimits: {memory: {max: 999999999}}}}]}"))
	f.Add([]byte("&a {kind: List, items: [*a]}"))
	f.Fuzz(func(t *testing.T, text []byte) {
		documents, err := yamlfile.Documents(text)
		if err != nil {
			return
		}
		objects, err := decodeObjects(documents)
		if err != nil {
			return
		}
		flags := settings.Default()
		s, err := objects.Over(flags)
		if require.Equal(t, settings.Default(), flags); err != nil {
			return
		}
		for _, r := range slices.Concat([]settings.Range{s.Limits.Cores, s.Limits.Memory}, slices.Collect(maps.Values(s.Limits.GPUs)), slices.Collect(maps.Values(s.Bounds))) {
			require.True(t, 0 <= r.Min && r.Min <= r.Max, "%v", r)
		}
		down := s.ScaleDown
		require.GreaterOrEqual(t, min(down.MaxGracefulTermination, down.DelayAfterAdd, down.DelayAfterDelete, down.DelayAfterFailure, s.Group.UnneededTime, s.ScaleUp.NewPodDelay), time.Duration(0))
		require.Positive(t, s.Group.ProvisionTime)
		require.GreaterOrEqual(t, s.Limits.MaxNodes, 0)
		require.True(t, 0 <= s.Group.UtilizationThreshold && s.Group.UtilizationThreshold <= 1)
		require.NotEmpty(t, s.ScaleUp.Expanders)
		require.Len(t, s.Bounds, len(objects.MachineAutoscalers))
	})
}
