package awssim_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
)

// account is a simulator with one group, "g", and an SDK client that never retries.
type account struct {
	*awssim.Sim
	t      *testing.T
	client *autoscaling.Client
}

func withGroup(t *testing.T, g awssim.Group, test func(*testing.T, account)) {
	synctest.Test(t, func(t *testing.T) {
		sim := awssim.New()
		g.Name, g.InstanceType = "g", "m5.large"
		sim.AddGroup(g)
		test(t, account{sim, t, autoscaling.NewFromConfig(noRetries(sim))})
	})
}

func noRetries(sim *awssim.Sim) aws.Config {
	config := sim.Config()
	config.RetryMaxAttempts = 1
	return config
}

func (a account) resize(desired int32) error {
	_, err := a.client.SetDesiredCapacity(a.t.Context(), &autoscaling.SetDesiredCapacityInput{AutoScalingGroupName: new("g"), DesiredCapacity: &desired})
	return err
}

func (a account) protect(on bool, ids ...string) error {
	_, err := a.client.SetInstanceProtection(a.t.Context(), &autoscaling.SetInstanceProtectionInput{
		AutoScalingGroupName: new("g"), InstanceIds: ids, ProtectedFromScaleIn: &on,
	})
	return err
}

func (a account) terminate(ids ...string) error {
	_, err := a.client.TerminateInstanceInAutoScalingGroup(a.t.Context(), &autoscaling.TerminateInstanceInAutoScalingGroupInput{
		AutoScalingGroupName: new("g"), InstanceIds: ids, ShouldDecrementDesiredCapacity: new(true),
	})
	return err
}

func (a account) listedStates() (states []string) {
	out, err := a.client.DescribeAutoScalingGroups(a.t.Context(), &autoscaling.DescribeAutoScalingGroupsInput{})
	require.NoError(a.t, err)
	for _, i := range out.AutoScalingGroups[0].Instances {
		states = append(states, string(i.LifecycleState))
	}
	return states
}

func (a account) activities(filters ...types.Filter) []types.Activity {
	out, err := a.client.DescribeScalingActivities(a.t.Context(), &autoscaling.DescribeScalingActivitiesInput{AutoScalingGroupName: new("g"), Filters: filters})
	require.NoError(a.t, err)
	return out.Activities
}

func TestAnInstanceLivesThroughEveryState(t *testing.T) {
	withGroup(t, awssim.Group{Max: 1, LaunchDelay: time.Second, BootTime: time.Minute, TerminateTime: time.Minute}, func(t *testing.T, a account) {
		require.ErrorContains(t, a.resize(2), "is above max value")
		require.NoError(t, a.resize(1))
		require.Empty(t, a.listedStates())
		time.Sleep(time.Second)
		require.Equal(t, []string{"Pending"}, a.listedStates())
		require.ErrorContains(t, a.protect(true, a.Instances("g")[0].ID), "is not in InService")
		time.Sleep(time.Minute)
		require.Equal(t, []string{"InService"}, a.listedStates())
		require.NoError(t, a.resize(0))
		require.Equal(t, []string{"Terminating"}, a.listedStates())
		time.Sleep(time.Minute)
		require.Empty(t, a.listedStates())
	})
}

func TestScaleInTakesTheOldestUnprotectedInstance(t *testing.T) {
	withGroup(t, awssim.Group{Max: 3, Desired: 3}, func(t *testing.T, a account) {
		all := a.Instances("g")
		require.NoError(t, a.protect(true, all[0].ID, all[1].ID))
		require.NoError(t, a.resize(1))
		require.Equal(t, []string{all[2].ID}, a.Terminated())
		require.NoError(t, a.protect(false, all[0].ID, all[1].ID))
		require.Equal(t, []string{all[2].ID, all[0].ID}, a.Terminated())
	})
}

func TestAReplayedTerminateCostsAnotherInstance(t *testing.T) {
	withGroup(t, awssim.Group{Min: 1, Max: 3, Desired: 3, TerminateTime: time.Minute}, func(t *testing.T, a account) {
		all := a.Instances("g")
		a.LoseReply("TerminateInstanceInAutoScalingGroup")
		require.ErrorContains(t, a.terminate(all[2].ID), "connection reset")
		require.NoError(t, a.terminate(all[2].ID))
		require.Equal(t, []string{all[2].ID, all[0].ID}, a.Terminated())
		require.ErrorContains(t, a.terminate(all[1].ID), "desiredSize equals minSize")
	})
}

func TestFailedLaunchesAreRetriedAndDatedByAWSsClock(t *testing.T) {
	withGroup(t, awssim.Group{Max: 3, LaunchError: awssim.SoldOut}, func(t *testing.T, a account) {
		a.SetSkew(-time.Hour)
		began := time.Now().Add(-time.Hour)
		require.NoError(t, a.resize(2))
		time.Sleep(45 * time.Second)
		require.Len(t, a.activities(), 2)
		recent := a.activities(types.Filter{Name: new("StartTimeLowerBound"), Values: []string{began.Add(time.Second).Format(time.RFC3339)}})
		require.Len(t, recent, 1)
		require.Equal(t, awssim.SoldOut, *recent[0].StatusMessage)

		a.Update("g", func(g *awssim.Group) { g.LaunchError = "" })
		time.Sleep(30 * time.Second)
		require.Equal(t, 2, a.Launched())
		require.Len(t, a.activities(types.Filter{Name: new("Status"), Values: []string{"Successful"}}), 2)
	})
}

func TestSuspendedProcessesWait(t *testing.T) {
	withGroup(t, awssim.Group{Max: 3, Desired: 1, Suspended: []string{"Launch", "Terminate"}}, func(t *testing.T, a account) {
		first := a.Instances("g")
		require.NoError(t, a.resize(3))
		require.NoError(t, a.terminate(first[0].ID))
		require.Equal(t, first, a.Instances("g"))
		a.Update("g", func(g *awssim.Group) { g.Suspended = nil })
		require.Equal(t, []string{first[0].ID}, a.Terminated())
		require.Equal(t, 2, a.Launched())
	})
}

func TestReadsLagBehindWrites(t *testing.T) {
	withGroup(t, awssim.Group{Max: 1, BootTime: time.Second}, func(t *testing.T, a account) {
		a.SetReadLag(time.Minute)
		require.NoError(t, a.resize(1))
		require.Empty(t, a.listedStates())
		time.Sleep(time.Minute)
		require.Equal(t, []string{"Pending"}, a.listedStates())
	})
}

func TestTagsAreLimited(t *testing.T) {
	withGroup(t, awssim.Group{}, func(t *testing.T, a account) {
		tags := func(value string) []types.Tag {
			return []types.Tag{{ResourceId: new("g"), ResourceType: new("auto-scaling-group"), Key: new("k"), Value: &value, PropagateAtLaunch: new(false)}}
		}
		_, err := a.client.CreateOrUpdateTags(t.Context(), &autoscaling.CreateOrUpdateTagsInput{Tags: tags("a&b")})
		require.NoError(t, err)
		_, err = a.client.CreateOrUpdateTags(t.Context(), &autoscaling.CreateOrUpdateTagsInput{Tags: tags(awssim.SoldOut)})
		require.ErrorContains(t, err, "256")
		require.Equal(t, map[string]string{"k": "a&b"}, a.Group("g").Tags)
		_, err = a.client.DeleteTags(t.Context(), &autoscaling.DeleteTagsInput{Tags: tags("a&b")})
		require.NoError(t, err)
		require.Empty(t, a.Group("g").Tags)
	})
}
