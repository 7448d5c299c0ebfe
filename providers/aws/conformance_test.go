package aws_test

import (
	"maps"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers/aws"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
	"github.com/outrigger-autoscaler/outrigger/server/conformance"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

const (
	enabledTag  = "k8s.io/cluster-autoscaler/enabled"
	templateTag = "k8s.io/cluster-autoscaler/node-template/"
)

var discoverEnabled = aws.Config{Discover: []aws.Selector{{Tags: map[string]string{enabledTag: ""}}}}

// account is a simulator whose groups are all discovered.
type account struct{ *awssim.Sim }

func inAccount(t *testing.T, test func(t *testing.T, a account)) {
	synctest.Test(t, func(t *testing.T) { test(t, account{awssim.New()}) })
}

func (a account) add(group awssim.Group) {
	tags := map[string]string{enabledTag: "true"}
	maps.Copy(tags, group.Tags)
	group.Tags = tags
	if group.Max == 0 {
		group.Max = 10
	}
	if group.InstanceType == "" && group.Template.Name == "" && group.LaunchConfiguration == "" {
		group.InstanceType = "m5.large"
	}
	a.AddGroup(group)
}

func (a account) backend(settings aws.Config, cluster string) groups.Backend {
	return groups.Backend{Name: "aws", Provider: aws.New(a.Config(), settings, cluster), GPUs: aws.GPUs}
}

func (a account) serve(t *testing.T) *servertest.Server { return servertest.Serve(t, a.Backend()) }

func (a account) Backend() groups.Backend { return a.backend(discoverEnabled, "") }

func (a account) SetOutage(on bool) { a.Throttle(on) }

func (a account) Machines(group string) (ids []string) {
	for _, instance := range a.Instances(group) {
		if !strings.HasPrefix(instance.State, "Terminat") {
			ids = append(ids, instance.ProviderID())
		}
	}
	return ids
}

func TestConformance(t *testing.T) {
	conformance.Run(t, func(_ *testing.T, specs ...conformance.Spec) conformance.Infrastructure {
		a := account{awssim.New()}
		for _, spec := range specs {
			a.add(awssim.Group{
				Name: spec.Name, Min: spec.Min, Max: spec.Max, Desired: spec.Size,
				LaunchDelay: 5 * time.Second, BootTime: conformance.SlowTime, TerminateTime: conformance.SlowTime,
			})
		}
		return a
	})
}
