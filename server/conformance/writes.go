package conformance

import (
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

func slowMachines(t *testing.T, s *servertest.Server, infrastructure Infrastructure) {
	require.NoError(t, s.Increase(empty, 2))
	assert.Len(t, s.Creating(empty), 2)
	for range 2 * SlowTime / time.Second {
		require.Equal(t, 2, s.Target(empty))
		require.Len(t, s.Instances(empty), 2)
		require.LessOrEqual(t, len(infrastructure.Machines(empty)), 2)
		s.Pass(time.Second)
	}
	s.Pass(settleTime)
	assert.Len(t, s.Running(empty), 2)
}

func repeatedDelete(t *testing.T, s *servertest.Server, infrastructure Infrastructure) {
	running := s.Running(five)
	for _, pause := range []time.Duration{0, time.Second, 10 * time.Second, settleTime, settleTime} {
		require.NoError(t, s.Delete(five, running[0], running[0]))
		require.Equal(t, 4, s.Target(five))
		require.NotContains(t, s.Running(five), running[0])
		s.Pass(pause)
	}
	assert.ElementsMatch(t, running[1:], infrastructure.Machines(five))
	assert.Len(t, s.Instances(five), 4)
}

func unregistered(t *testing.T, s *servertest.Server, infrastructure Infrastructure) {
	require.NoError(t, s.Increase(empty, 2))
	s.Pass(3 * settleTime)
	running := s.Running(empty)
	require.Equal(t, empty, s.Owner(running[1]))

	servertest.RequireCode(t, codes.FailedPrecondition, s.DeleteMadeUp(empty, "unregistered", running...))
	require.Equal(t, 2, s.Target(empty), "a request is carried out whole or not at all")
	require.NoError(t, s.DeleteMadeUp(empty, "unregistered", running[0]))
	s.Pass(settleTime)
	assert.Equal(t, running[1:], infrastructure.Machines(empty))
}

func atOnce(count int, call func(i int) error) []codes.Code {
	results := make([]codes.Code, count)
	var calls sync.WaitGroup
	for i := range count {
		calls.Go(func() { results[i] = status.Code(call(i)) })
	}
	calls.Wait()
	return results
}

func concurrentDeletes(t *testing.T, s *servertest.Server, infrastructure Infrastructure) {
	running := s.Running(five)
	results := atOnce(3, func(i int) error { return s.Delete(five, running[i]) })
	require.ElementsMatch(t, []codes.Code{codes.OK, codes.OK, codes.FailedPrecondition}, results)
	assert.Equal(t, 3, s.Target(five))
	s.Pass(settleTime)
	survivors := []string{running[slices.Index(results, codes.FailedPrecondition)], running[3], running[4]}
	assert.ElementsMatch(t, survivors, infrastructure.Machines(five))
	assert.ElementsMatch(t, survivors, s.Running(five))
}

func concurrentIncreases(t *testing.T, s *servertest.Server, infrastructure Infrastructure) {
	results := atOnce(6, func(int) error { return s.Increase(empty, 1) })
	require.ElementsMatch(t, []codes.Code{codes.OK, codes.OK, codes.OK, codes.OK, codes.FailedPrecondition, codes.FailedPrecondition}, results)
	s.Pass(settleTime)
	assert.Len(t, infrastructure.Machines(empty), 4)
}

// Whether a slot is still unfilled just after an increase depends on the infrastructure. Either answer must be true.
func decrease(t *testing.T, s *servertest.Server, infrastructure Infrastructure) {
	running := s.Running(workers)
	require.NoError(t, s.Increase(workers, 2))
	servertest.RequireCode(t, codes.FailedPrecondition, s.Decrease(workers, -3))
	want := 2
	if err := s.Decrease(workers, -1); err != nil {
		servertest.RequireCode(t, codes.FailedPrecondition, err)
		want = 3
	}
	assert.Equal(t, want, s.Target(workers))
	s.Pass(settleTime)
	assert.Len(t, infrastructure.Machines(workers), want)
	assert.Subset(t, infrastructure.Machines(workers), running)
	servertest.RequireCode(t, codes.FailedPrecondition, s.Decrease(workers, -1))
}

func badRequests(t *testing.T, s *servertest.Server, infrastructure Infrastructure) {
	before := allMachines(infrastructure)
	ours, neighbours := s.Running(five), s.Running(fixed)
	for name, call := range map[string]struct {
		want codes.Code
		err  error
	}{
		"increase of an unknown group": {codes.NotFound, s.Increase("nobody", 1)},
		"decrease of an unknown group": {codes.NotFound, s.Decrease("nobody", -1)},
		"delete from an unknown group": {codes.NotFound, s.Delete("nobody", ours[0])},
		"no group":                     {codes.InvalidArgument, s.Increase("", 1)},
		"increase by zero":             {codes.InvalidArgument, s.Increase(five, 0)},
		"negative increase":            {codes.InvalidArgument, s.Increase(five, -1)},
		"positive decrease":            {codes.InvalidArgument, s.Decrease(five, 1)},
		"overflowing increase":         {codes.FailedPrecondition, s.Increase(five, math.MaxInt32)},
		"overflowing decrease":         {codes.FailedPrecondition, s.Decrease(five, math.MinInt32)},
		"past the maximum":             {codes.FailedPrecondition, s.Increase(five, 2)},
		"a batch past the minimum":     {codes.FailedPrecondition, s.Delete(five, ours[:3]...)},
		"no nodes":                     {codes.InvalidArgument, s.Delete(five)},
		"no providerID":                {codes.InvalidArgument, s.Delete(five, "")},
		"a foreign node in the batch":  {codes.InvalidArgument, s.Delete(five, ours[0], "k3s://n1")},
		"another group's node":         {codes.InvalidArgument, s.Delete(five, neighbours[0])},
	} {
		assert.Equal(t, call.want, status.Code(call.err), "%s: %v", name, call.err)
	}
	s.Pass(settleTime)
	assert.Equal(t, before, allMachines(infrastructure))
	assert.Equal(t, 5, s.Target(five))
}

func restart(t *testing.T, s *servertest.Server, infrastructure Infrastructure) {
	running := s.Running(five)
	require.NoError(t, s.Increase(empty, 2))
	require.NoError(t, s.Delete(five, running[0]))
	s.Pass(time.Second)
	s.Stop()

	s = servertest.Serve(t, infrastructure.Backend())
	assert.Equal(t, 2, s.Target(empty))
	assert.Equal(t, 4, s.Target(five))
	s.Pass(settleTime)
	assert.Len(t, infrastructure.Machines(empty), 2)
	assert.ElementsMatch(t, running[1:], infrastructure.Machines(five))
}
