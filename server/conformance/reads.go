package conformance

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"google.golang.org/grpc/codes"

	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

func listsGroups(t *testing.T, s *servertest.Server, infrastructure Infrastructure) {
	_, err := s.Cleanup(t.Context(), &pb.CleanupRequest{})
	require.NoError(t, err)
	require.Len(t, s.Bounds(), len(specs))
	for _, spec := range specs {
		assert.Equal(t, [2]int{spec.Min, spec.Max}, s.Bounds()[spec.Name])
		assert.Equal(t, spec.Size, s.Target(spec.Name))
		assert.Len(t, s.Instances(spec.Name), spec.Size)
		assert.ElementsMatch(t, infrastructure.Machines(spec.Name), s.Running(spec.Name))
		for _, id := range s.Running(spec.Name) {
			assert.Equal(t, spec.Name, s.Owner(id))
		}
	}
}

// Field report: no node info for a group that has no nodes, or none that map to it.
func templatesAndGrowth(t *testing.T, s *servertest.Server, infrastructure Infrastructure) {
	for _, spec := range specs {
		figures := s.Template(spec.Name).Status
		assert.Positive(t, figures.Allocatable.Cpu().MilliValue(), spec.Name)
		assert.Positive(t, figures.Allocatable.Memory().Value(), spec.Name)
		assert.Positive(t, figures.Allocatable.Pods().Value(), spec.Name)
		assert.LessOrEqual(t, figures.Allocatable.Memory().Value(), figures.Capacity.Memory().Value(), spec.Name)
	}
	assert.Equal(t, s.Template(workers).Status.Allocatable, s.Template(empty).Status.Allocatable, "groups of one shape must balance")

	require.NoError(t, s.Increase(workers, 2))
	require.NoError(t, s.Increase(empty, 1))
	s.Pass(settleTime)
	for group, size := range map[string]int{workers: 3, empty: 1, fixed: 2, five: 5} {
		assert.Len(t, infrastructure.Machines(group), size, group)
		assert.ElementsMatch(t, infrastructure.Machines(group), s.Running(group))
	}
}

// Field report: a group with min = max.
func fixedSize(t *testing.T, s *servertest.Server, infrastructure Infrastructure) {
	require.NoError(t, s.Increase(workers, 1))
	s.Pass(settleTime)
	assert.Empty(t, s.Logs.Filter(func(entry observer.LoggedEntry) bool { return entry.Level >= zap.WarnLevel }).All())
	assert.Len(t, infrastructure.Machines(workers), 2)

	servertest.RequireCode(t, codes.FailedPrecondition, s.Increase(fixed, 1))
	servertest.RequireCode(t, codes.FailedPrecondition, s.Delete(fixed, s.Running(fixed)[0]))
	s.Pass(settleTime)
	assert.Len(t, infrastructure.Machines(fixed), 2)
}

// Field report: working nodes replaced as unregistered.
func spellings(t *testing.T, s *servertest.Server, infrastructure Infrastructure) {
	before := allMachines(infrastructure)
	listed := s.Running(five)
	var spelled []string
	for i, id := range listed {
		scheme, _, _ := strings.Cut(id, "://")
		name := id[strings.LastIndexByte(id, '/')+1:]
		spelled = append(spelled, []string{name, scheme + ":////" + name, scheme + "://" + strings.ToUpper(name)}[i%3])
	}
	for range 20 {
		for _, id := range spelled {
			require.Equal(t, five, s.Owner(id), id)
		}
		require.ElementsMatch(t, spelled, s.Running(five))
		s.Pass(time.Minute)
	}
	for _, reason := range []string{"unregistered", "create-error", ""} {
		servertest.RequireCode(t, codes.FailedPrecondition, s.DeleteMadeUp(five, reason, listed[0]))
	}
	s.Pass(settleTime)
	require.Equal(t, before, allMachines(infrastructure))

	require.NoError(t, s.Delete(five, spelled[0]))
	s.Pass(settleTime)
	assert.ElementsMatch(t, listed[1:], infrastructure.Machines(five))
}

func foreignNodes(t *testing.T, s *servertest.Server, _ Infrastructure) {
	for _, id := range []string{"", " ", "k3s://n1", "aws:///us-east-1a/0123abcd/fargate-ip-10-0-0-1.ec2.internal", "://", "outrigger://nobody/placeholder-x-1"} {
		assert.Empty(t, s.Owner(id), id)
	}
	ours := s.Running(workers)[0]
	assert.Empty(t, s.Owner("other://"+ours[strings.LastIndexByte(ours, '/')+1:]))
}

func outage(t *testing.T, s *servertest.Server, infrastructure Infrastructure) {
	running := s.Running(five)
	infrastructure.SetOutage(true)
	s.Pass(time.Minute)
	assert.Equal(t, running, s.Running(five))
	assert.Equal(t, [2]int{3, 6}, s.Bounds()[five])
	assert.True(t, s.GroupStatus(five).GetStale())
	assert.NotEmpty(t, s.GroupStatus(five).GetLastError().GetMessage())
	require.Error(t, s.Increase(five, 1))

	s.Pass(settleTime)
	assert.Equal(t, running, s.Running(five))
	assert.Equal(t, [2]int{5, 5}, s.Bounds()[five])
	assert.NotEmpty(t, s.GroupStatus(five).GetFrozenReason())
	servertest.RequireCode(t, codes.FailedPrecondition, s.Delete(five, running[0]))

	infrastructure.SetOutage(false)
	s.Pass(settleTime)
	assert.Equal(t, [2]int{3, 6}, s.Bounds()[five])
	assert.False(t, s.GroupStatus(five).GetStale())
	assert.ElementsMatch(t, running, infrastructure.Machines(five))
	require.NoError(t, s.Increase(five, 1))
}

func outageAtStart(t *testing.T, s *servertest.Server, infrastructure Infrastructure) {
	s.Stop()
	infrastructure.SetOutage(true)
	s = servertest.Serve(t, infrastructure.Backend())
	s.Pass(time.Minute)
	_, err := s.NodeGroups(t.Context(), &pb.NodeGroupsRequest{})
	servertest.RequireCode(t, codes.Unavailable, err)
	_, err = s.NodeGroupNodes(t.Context(), &pb.NodeGroupNodesRequest{Id: five})
	servertest.RequireCode(t, codes.Unavailable, err)
	assert.NotEmpty(t, s.Status().GetBackends()[0].GetError().GetMessage())

	infrastructure.SetOutage(false)
	s.Pass(time.Minute)
	assert.Len(t, s.Running(five), 5)
}
