package aws

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// A tag is heeded, warned of or freezes its group, and what it declares is fit for a Node.
func FuzzTags(f *testing.F) {
	f.Add("label/pool", "web")
	f.Add("taint/dedicated", "batch:NO_SCHEDULE")
	f.Add("Taints/dedicated", "batch")
	f.Add("resources/memory", "8 GiB")
	f.Add("resources/nvidia.com/gpu", "1e2")
	f.Add("resources/memory", "1e19")
	f.Add("autoscaling-options/scaledownunneededtime", "10m")
	f.Add("autoscaling-options/scaledownutilizationthreshold", "50%")
	f.Fuzz(func(t *testing.T, key, value string) {
		var group, padded providers.Group
		declareFromTags(&group, map[string]string{templatePrefix + key: value})
		declareFromTags(&padded, map[string]string{templatePrefix + key: " " + value + "\r\n"})
		declared := group.Declared
		require.Equal(t, declared, padded.Declared)
		require.NoError(t, declared.Validate())

		outcomes := len(declared.Labels) + len(declared.Taints) + len(declared.Resources) + len(group.Warnings)
		for _, happened := range []bool{group.Err != nil, declared.Options != providers.Options{}, declared.PricePerHour != nil} {
			if happened {
				outcomes++
			}
		}
		require.Equal(t, 1, outcomes)
		if strings.HasPrefix(key, "taint/") {
			require.Empty(t, group.Warnings, "a taint is never ignored")
		}
		for _, amount := range declared.Resources {
			require.GreaterOrEqual(t, amount.Sign(), 0)
			require.GreaterOrEqual(t, amount.Value(), int64(0), "it overflows")
			require.LessOrEqual(t, amount.CmpInt64(amount.Value()), 0, "it overflows")
		}
	})
}

// What a flag is read as reads the same when it is written out again.
func FuzzFlags(f *testing.F) {
	f.Add(" 0 : 10 :eks:workers")
	f.Add("ASG:tag=k8s.io/cluster-autoscaler/enabled, team = a=b")
	f.Fuzz(func(t *testing.T, text string) {
		if group, err := ParseNodes(text); err == nil {
			require.True(t, 0 <= *group.Min && *group.Min <= *group.Max && group.Name != "")
			again, err := ParseNodes(fmt.Sprintf("%d:%d:%s", *group.Min, *group.Max, group.Name))
			require.NoError(t, err)
			require.Equal(t, group, again)
		}
		if selector, err := ParseDiscovery(text); err == nil {
			var tags []string
			for key, value := range selector.Tags {
				require.NotEmpty(t, key, "it would match every group")
				tags = append(tags, key+"="+value)
			}
			again, err := ParseDiscovery("asg:tag=" + strings.Join(tags, ","))
			require.NoError(t, err)
			require.Equal(t, selector, again)
		}
	})
}

// Each override names one service in one region, and an address that can be called.
func FuzzCloudConfig(f *testing.F) {
	f.Add("\ufeff[Global]\nzone=a\n[ServiceOverride \"1\"]\r\nService = Auto Scaling\nRegion=us-east-1\nURL=https://example.com/\nSigningRegion=us-east-1\n")
	f.Fuzz(func(t *testing.T, text string) {
		overrides, _ := ParseCloudConfig([]byte(text))
		for i, override := range overrides {
			require.Regexp(t, serviceForm, override.Service)
			require.NotEmpty(t, override.Region)
			require.Regexp(t, `^(?i)https?://[^/]`, override.URL)
			require.False(t, slices.ContainsFunc(overrides[:i], func(o ServiceOverride) bool { return o.Service == override.Service && o.Region == override.Region }))
		}
	})
}
