package aws_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/outrigger-autoscaler/outrigger/providers/aws"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

type tags = map[string]string

func offered(s *servertest.Server) []string { return slices.Sorted(maps.Keys(s.Bounds())) }

func TestSelectorsAreAlternativesAndTheirTagsAreNot(t *testing.T) {
	inAccount(t, func(t *testing.T, a account) {
		a.add(awssim.Group{Name: "both", Tags: tags{"team": "a", "tier": "1"}})
		a.add(awssim.Group{Name: "half", Tags: tags{"team": "a"}})
		a.add(awssim.Group{Name: "other", Tags: tags{"batch": "anything"}})
		a.add(awssim.Group{Name: "named"})
		s := servertest.Serve(t, a.backend(aws.Config{
			Discover: []aws.Selector{{Tags: tags{"team": "a", "tier": "1"}}, {Tags: tags{"batch": ""}}},
			Groups:   []aws.GroupConfig{{Name: "named", Min: new(1), Max: new(50)}, {Name: "missing"}},
		}, ""))
		assert.Equal(t, map[string][2]int{"both": {0, 10}, "other": {0, 10}, "named": {1, 10}, "missing": {0, 0}}, s.Bounds())
		assert.Contains(t, s.GroupStatus("missing").GetFrozenReason(), "no Auto Scaling group")

		a.Update("other", func(g *awssim.Group) { delete(g.Tags, "batch") })
		servertest.RequireCode(t, codes.NotFound, s.Increase("other", 1))
		s.Pass(time.Minute)
		assert.NotContains(t, offered(s), "other")
	})
}

func TestAnotherClustersGroupIsNeverTouched(t *testing.T) {
	byCluster := aws.Config{Discover: []aws.Selector{{Tags: tags{"k8s.io/cluster-autoscaler/prod": ""}}}}
	for name, c := range map[string]struct {
		settings aws.Config
		cluster  string
		want     []string
	}{
		"named by the flag":     {discoverEnabled, "prod", []string{"ours", "untagged"}},
		"named by the selector": {byCluster, "", []string{"ours"}},
		"not named":             {discoverEnabled, "", []string{"untagged"}},
	} {
		t.Run(name, func(t *testing.T) {
			inAccount(t, func(t *testing.T, a account) {
				a.add(awssim.Group{Name: "ours", Tags: tags{"k8s.io/cluster-autoscaler/prod": "owned", "kubernetes.io/cluster/prod": "owned"}})
				a.add(awssim.Group{Name: "theirs", Desired: 2, Tags: tags{"k8s.io/cluster-autoscaler/prod": "owned", "kubernetes.io/cluster/staging": "owned"}})
				a.add(awssim.Group{Name: "untagged"})
				s := servertest.Serve(t, a.backend(c.settings, c.cluster))
				assert.Equal(t, c.want, offered(s))
				assert.Empty(t, s.Owner(a.Machines("theirs")[0]))
				servertest.RequireCode(t, codes.NotFound, s.Increase("theirs", 1))
				servertest.RequireCode(t, codes.NotFound, s.Delete("theirs", a.Machines("theirs")[0]))
				assert.Contains(t, s.Status().GetBackends()[0].String(), "staging")
			})
		})
	}
}

func TestGroupsThatCannotBeScaledSayWhy(t *testing.T) {
	inAccount(t, func(t *testing.T, a account) {
		a.AddTemplate("base", awssim.Launch{InstanceType: "m5.large"})
		base := awssim.TemplateRef{Name: "base"}
		a.add(awssim.Group{Name: "no-launch", Desired: 2, Suspended: []string{"Launch"}})
		a.add(awssim.Group{Name: "no-terminate", Desired: 2, Suspended: []string{"Terminate"}})
		a.add(awssim.Group{Name: "weighted", Desired: 8, Template: base, Overrides: []awssim.Override{{InstanceType: "m5.xlarge", Weight: "4"}}})
		a.add(awssim.Group{Name: "weight-one", Desired: 2, Template: base, Overrides: []awssim.Override{{InstanceType: "m5.xlarge", Weight: "1"}}})
		a.add(awssim.Group{Name: "deleting", Desired: 1, Status: "Delete in progress"})
		s := a.serve(t)
		assert.Equal(t, map[string][2]int{"no-launch": {0, 2}, "no-terminate": {2, 10}, "weighted": {2, 2}, "weight-one": {0, 10}, "deleting": {1, 1}}, s.Bounds())
		assert.ErrorContains(t, s.Increase("no-launch", 1), "Launch process is suspended")
		assert.ErrorContains(t, s.Delete("no-terminate", s.Running("no-terminate")[0]), "Terminate process is suspended")
		assert.ErrorContains(t, s.Increase("weighted", 1), "weighted")
		assert.Len(t, s.Instances("weighted"), 2, "capacity units are not missing machines")
	})
}

func TestOnlyInstancesThatFillTheCountHideASlot(t *testing.T) {
	inAccount(t, func(t *testing.T, a account) {
		a.add(awssim.Group{Name: "g", Desired: 4, WarmPool: 2, LaunchDelay: time.Hour})
		instances := a.Instances("g")
		a.SetState(instances[0].ID, "Standby")
		a.SetState(instances[1].ID, "Terminating:Retained")
		s := a.serve(t)
		assert.Equal(t, 3, s.Target("g"))
		assert.Len(t, s.Running("g"), 2)
		assert.Len(t, s.Creating("g"), 1)
		assert.Empty(t, s.Owner(instances[0].ProviderID()), "a standby instance is not the autoscaler's to remove")
	})
}

func TestCallsDoNotGrowWithGroups(t *testing.T) {
	inAccount(t, func(t *testing.T, a account) {
		for i := range 100 {
			a.add(awssim.Group{Name: fmt.Sprint("g", i), Desired: 1})
		}
		s := a.serve(t)
		assert.Len(t, s.Bounds(), 100)
		assert.Equal(t, 4, a.Calls())
		s.Pass(10 * time.Minute)
		assert.LessOrEqual(t, a.Calls("DescribeAutoScalingGroups"), 1+20)
		assert.LessOrEqual(t, a.Calls(), 4+20+2)
	})
}

func TestTheTemplatesOfManyGroupsComeInPages(t *testing.T) {
	inAccount(t, func(t *testing.T, a account) {
		for i := range 1100 {
			a.add(awssim.Group{Name: fmt.Sprint("g", i)})
		}
		assert.Equal(t, [2]int{0, 10}, a.serve(t).Bounds()["g999"])
		assert.Equal(t, 6, a.Calls("DescribeLaunchTemplateVersions"))
	})
}

func TestSeveralRegionsAndRoles(t *testing.T) {
	inAccount(t, func(t *testing.T, east account) {
		west := account{awssim.New()}
		west.Region = "us-west-2"
		east.add(awssim.Group{Name: "g"})
		west.add(awssim.Group{Name: "g", Zones: []string{"us-west-2-lax-1a"}})
		settings := discoverEnabled
		settings.RoleARN = "arn:aws:iam::123456789012:role/scaler"
		second := west.backend(settings, "")
		second.Name, second.Prefix = "west", "west/"
		s := servertest.Serve(t, east.Backend(), second)

		require.NoError(t, s.Increase("west/g", 2))
		assert.Equal(t, []int{0, 2}, []int{east.Group("g").Desired, west.Group("g").Desired})
		assert.Equal(t, []string{settings.RoleARN}, west.AssumedRoles())
		assert.Equal(t, "us-west-2", s.Template("west/g").Labels["topology.kubernetes.io/region"])
	})
}
