package aws_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

const terminate = "TerminateInstanceInAutoScalingGroup"

// addUnfilled adds a group whose last slot takes a minute to launch.
func (a account) addUnfilled(running int) {
	a.add(awssim.Group{Name: "g", Max: 200, Desired: running, LaunchDelay: time.Minute, BootTime: 20 * time.Second})
	a.Update("g", func(g *awssim.Group) { g.Desired++ })
}

func (a account) protected() (ids []string) {
	for _, instance := range a.Instances("g") {
		if instance.Protected {
			ids = append(ids, instance.ID)
		}
	}
	return ids
}

func (a account) recordTags() []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(a.Group("g").Tags)), func(key string) bool { return !strings.HasPrefix(key, "outrigger/") })
}

func TestLaunchRacingWithALowerCountCostsNoRunningInstance(t *testing.T) {
	for _, action := range []string{"DescribeAutoScalingGroups", "CreateOrUpdateTags", "SetInstanceProtection", "SetDesiredCapacity"} {
		t.Run("before "+action, func(t *testing.T) {
			inAccount(t, func(t *testing.T, a account) {
				a.addUnfilled(6)
				running := a.Machines("g")
				s := a.serve(t)
				s.Pass(time.Minute - 100*time.Millisecond)
				a.Before(action, func() { time.Sleep(200 * time.Millisecond) })

				require.NoError(t, s.DeleteMadeUp("g", "unregistered", s.Creating("g")...))
				require.Equal(t, 1, a.Launched(), "the launch must land during the call")
				s.Pass(5 * time.Minute)
				assert.Subset(t, a.Machines("g"), running)
				assert.Len(t, a.Machines("g"), s.Target("g"))
				assert.Empty(t, a.protected())
				assert.Empty(t, a.recordTags())
			})
		})
	}
}

func TestOnlyOurProtectionIsLiftedAlsoAfterACrash(t *testing.T) {
	inAccount(t, func(t *testing.T, a account) {
		a.addUnfilled(120)
		theirs := a.Instances("g")[7].ID
		a.Protect(theirs, true)
		s := a.serve(t)
		require.NoError(t, s.Decrease("g", -1))
		assert.Equal(t, 120, a.Group("g").Desired)
		assert.Len(t, a.protected(), 120)
		s.Stop()

		a.serve(t).Pass(2 * time.Minute)
		assert.Equal(t, []string{theirs}, a.protected())
		assert.Empty(t, a.recordTags())
		assert.Empty(t, a.Terminated())
	})
}

func TestTheStoredRecordOfProtectionIsRead(t *testing.T) {
	inAccount(t, func(t *testing.T, a account) {
		a.add(awssim.Group{Name: "g", Desired: 2, Tags: map[string]string{"outrigger/protected-v1/x": "AAAAAALfVk0M"}})
		a.Protect("i-00000000000000001", true)
		a.Protect("i-00000000000000002", true)
		a.serve(t).Pass(2 * time.Minute)
		assert.Equal(t, []string{"i-00000000000000002"}, a.protected())
	})
}

func TestProtectionStaysWhileThereIsASurplus(t *testing.T) {
	inAccount(t, func(t *testing.T, a account) {
		a.addUnfilled(3)
		a.Update("g", func(g *awssim.Group) { g.NewInstancesProtected = true })
		s := a.serve(t)
		s.Pass(time.Minute - 100*time.Millisecond)
		a.Before("SetDesiredCapacity", func() { time.Sleep(200 * time.Millisecond) })
		require.NoError(t, s.Decrease("g", -1))
		s.Pass(10 * time.Minute)
		assert.Len(t, a.protected(), 4)
		assert.Empty(t, a.Terminated())
	})
}

func TestCountIsLeftAloneWithoutPermission(t *testing.T) {
	for _, action := range []string{"SetInstanceProtection", "CreateOrUpdateTags", "DeleteTags"} {
		t.Run(action, func(t *testing.T) {
			inAccount(t, func(t *testing.T, a account) {
				a.addUnfilled(4)
				a.Deny(action)
				s := a.serve(t)
				err := s.Decrease("g", -1)
				servertest.RequireCode(t, codes.PermissionDenied, err)
				assert.ErrorContains(t, err, "autoscaling:"+action)
				s.Pass(2 * time.Minute)
				assert.Equal(t, 5, a.Group("g").Desired)
				assert.Empty(t, a.protected())
				assert.Empty(t, a.recordTags())
			})
		})
	}
}

func TestCountIsLeftAloneWhileAnInstanceCannotBeProtected(t *testing.T) {
	inAccount(t, func(t *testing.T, a account) {
		a.addUnfilled(2)
		a.SetState(a.Instances("g")[0].ID, "Pending:Wait")
		servertest.RequireCode(t, codes.FailedPrecondition, a.serve(t).Decrease("g", -1))
		assert.Equal(t, 3, a.Group("g").Desired)
	})
}

func TestCountIsLeftAloneInAGroupTooLargeForTheRecord(t *testing.T) {
	inAccount(t, func(t *testing.T, a account) {
		a.addUnfilled(2100)
		assert.ErrorContains(t, a.serve(t).Decrease("g", -1), "2100 instances takes 50 tags")
		assert.Equal(t, 2101, a.Group("g").Desired)
		assert.Empty(t, a.protected())
	})
}

func TestIncreaseCountsFromSomeoneElsesChange(t *testing.T) {
	inAccount(t, func(t *testing.T, a account) {
		a.add(awssim.Group{Name: "g", Desired: 4})
		s := a.serve(t)
		a.Update("g", func(g *awssim.Group) { g.Desired = 8 })
		require.NoError(t, s.Increase("g", 1))
		assert.Equal(t, 9, s.Target("g"))
		assert.Empty(t, a.Terminated())
	})
}

func TestLaggingReadsUndoNoWrite(t *testing.T) {
	inAccount(t, func(t *testing.T, a account) {
		a.add(awssim.Group{Name: "g", Desired: 2, TerminateTime: time.Minute})
		s := a.serve(t)
		a.SetReadLag(1500 * time.Millisecond)
		victim := s.Running("g")[0]
		require.NoError(t, s.Increase("g", 3))
		require.NoError(t, s.Increase("g", 1))
		require.NoError(t, s.Delete("g", victim))
		require.NoError(t, s.Delete("g", victim))
		for range 50 {
			require.Equal(t, 5, s.Target("g"))
			s.Pass(100 * time.Millisecond)
		}
		assert.Equal(t, 5, a.Group("g").Desired)
		assert.Len(t, a.Terminated(), 1)
	})
}

func TestTerminateIsNotReplayedAfterALostReply(t *testing.T) {
	inAccount(t, func(t *testing.T, a account) {
		a.add(awssim.Group{Name: "g", Desired: 4, TerminateTime: time.Minute})
		s := a.serve(t)
		a.SetReadLag(time.Second)
		a.LoseReply(terminate)
		victim := s.Running("g")[0]
		servertest.RequireCode(t, codes.Unavailable, s.Delete("g", victim))
		require.NoError(t, s.Delete("g", victim))
		assert.Equal(t, 1, a.Calls(terminate))
		assert.Equal(t, 3, a.Group("g").Desired)
	})
}

func TestDeletesAreBatched(t *testing.T) {
	inAccount(t, func(t *testing.T, a account) {
		a.add(awssim.Group{Name: "g", Max: 200, Desired: 150})
		s := a.serve(t)
		running := s.Running("g")
		require.NoError(t, s.Delete("g", running[:120]...))
		assert.Equal(t, 2, a.Calls(terminate))
		assert.ElementsMatch(t, running[120:], a.Machines("g"))
	})
}

func TestDeletingASlotThatWasFilledDoesNothing(t *testing.T) {
	inAccount(t, func(t *testing.T, a account) {
		a.addUnfilled(1)
		s := a.serve(t)
		slot := s.Creating("g")
		s.Pass(2 * time.Minute)
		require.NoError(t, s.DeleteMadeUp("g", "unregistered", slot...))
		assert.Equal(t, 2, a.Group("g").Desired)
		assert.Empty(t, a.Terminated())
	})
}
