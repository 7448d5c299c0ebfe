package machineset_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers/machineset/machinesim"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

func errorOf(s *servertest.Server, group string) (info *pb.InstanceErrorInfo) {
	for _, instance := range s.Instances(group) {
		if info = instance.GetStatus().GetErrorInfo(); info != nil {
			break
		}
	}
	return info
}

// Field report: 3 running and 2 host-less Machines.
func TestADecreaseTakesTheMachinesThatHaveNoHost(t *testing.T) {
	for _, policy := range []string{"Random", "Newest", "Oldest"} {
		inOpenShift(t, func(t *testing.T, c cluster) {
			c.add(machinesim.Set{Name: workers, Max: 6, Replicas: 3, DeletePolicy: policy, LaunchFailure: machinesim.NoHost})
			s, before := c.serve(), c.machines(workers)
			require.NoError(t, s.Increase(workers, 3))
			s.Pass(time.Second)
			require.Len(t, s.Failed(workers), 3)
			assert.Equal(t, "InsufficientResources", errorOf(s, workers).GetErrorCode())
			assert.EqualValues(t, 1, errorOf(s, workers).GetInstanceErrorClass())

			require.NoError(t, s.Decrease(workers, -1))
			s.Pass(time.Minute)
			require.NoError(t, s.Decrease(workers, -2))
			c.settlesTo(s, before)
		})
	}
}

func TestFailedMachinesAreReportedAndCleanedUp(t *testing.T) {
	inEachFlavour(t, 2, func(t *testing.T, c cluster, s *servertest.Server) {
		before := c.machines(workers)
		c.FailLaunches(workers, machinesim.Misconfigured)
		var earlier []string
		for range 2 {
			require.NoError(t, s.Increase(workers, 2))
			s.Pass(15 * time.Second)
			failed := s.Failed(workers)
			require.Len(t, failed, 2)
			assert.NotContains(t, earlier, failed[0], "the autoscaler backs off only for new ids")
			assert.Equal(t, machinesim.Misconfigured.Message, errorOf(s, workers).GetErrorMessage())
			assert.EqualValues(t, 99, errorOf(s, workers).GetInstanceErrorClass())
			for range 2 {
				require.NoError(t, s.DeleteMadeUp(workers, "create-error", failed...))
				c.settlesTo(s, before)
			}
			earlier = failed
		}
	})
}

func TestFailuresOfBothKindsGoInOneRequest(t *testing.T) {
	inOpenShift(t, func(t *testing.T, c cluster) {
		c.add(machinesim.Set{Name: workers, Max: 6, Replicas: 1, LaunchFailure: machinesim.NoHost})
		s, before := c.serve(), c.machines(workers)
		require.NoError(t, s.Increase(workers, 2))
		s.Pass(time.Second)
		c.must(c.FailMachine(workers, c.machines(workers)[1].Name, machinesim.Misconfigured))
		s.Pass(time.Second)
		require.NoError(t, s.DeleteMadeUp(workers, "create-error", s.Failed(workers)...))
		c.settlesTo(s, before)
	})
}

// Left errored, such a Machine would end every loop of the stock autoscaler.
func TestAFailedMachineThatCannotBeReleasedBecomesPlainCreating(t *testing.T) {
	for name, obstruct := range map[string]func(cluster){
		"at the minimum": func(c cluster) { c.annotate(workers, fields{minSize: "3"}) },
		"no permission":  func(c cluster) { c.Deny("patch", "machines") },
		"frozen":         func(c cluster) { c.annotate(workers, fields{"metal3.io/autoscale-to-hosts": ""}) },
		"errored sibling": func(c cluster) {
			c.must(c.FailMachine(workers, c.machines(workers)[0].Name, machinesim.Misconfigured))
		},
	} {
		for _, failure := range []*machinesim.Failure{machinesim.NoHost, machinesim.Misconfigured} {
			t.Run(name+"/"+failure.Reason, func(t *testing.T) {
				inOpenShift(t, func(t *testing.T, c cluster) {
					c.add(machinesim.Set{Name: workers, Max: 6, Replicas: 2, LaunchFailure: failure})
					s := c.serve()
					require.NoError(t, s.Increase(workers, 1))
					obstruct(c)
					s.Pass(5 * time.Second)
					failed := s.Failed(workers)
					require.Len(t, failed, 1)
					require.Error(t, s.DeleteMadeUp(workers, "create-error", failed...))
					for range 20 {
						s.Pass(time.Minute)
						require.Empty(t, s.Failed(workers))
						require.Equal(t, failed, s.Creating(workers))
					}
					assert.Len(t, c.machines(workers), 3)
				})
			})
		}
	}
}

func TestAPendingIDStaysResolvableOnceTheMachineIsUp(t *testing.T) {
	inEachFlavour(t, 1, func(t *testing.T, c cluster, s *servertest.Server) {
		require.NoError(t, s.Increase(workers, 1))
		s.Pass(5 * time.Second)
		pending := s.Creating(workers)
		require.Len(t, pending, 1)
		require.Len(t, c.machines(workers), 2)
		s.Pass(time.Minute)
		up := c.machines(workers)
		assert.Equal(t, c.Machines(workers), s.Running(workers))
		assert.Equal(t, workers, s.Owner(pending[0]))
		require.NoError(t, s.DeleteMadeUp(workers, "unregistered", pending...))
		c.settlesTo(s, up)
	})
}

// Field report: Machines say <uuid>, and their Nodes ovirt://<uuid>.
func TestABareUUIDIsItsNodesMachine(t *testing.T) {
	inOpenShift(t, func(t *testing.T, c cluster) {
		c.add(machinesim.Set{Name: workers, Min: 1, Max: 6, Replicas: 3, BareIDs: true})
		s, before := c.serve(), c.machines(workers)
		servertest.RequireCode(t, codes.FailedPrecondition, s.DeleteMadeUp(workers, "unregistered", before[0].ProviderID))
		var spelled []string
		for _, m := range before {
			spelled = append(spelled, "ovirt://"+m.ProviderID)
			require.Equal(t, workers, s.Owner("ovirt://"+m.ProviderID))
		}
		assert.Equal(t, spelled, s.Running(workers))
		require.NoError(t, s.Delete(workers, spelled[1]))
		c.settlesTo(s, without(before, 1))
	})
}

// Field report: no Node has a providerID, so none mapped to its set.
func TestANodeWithNoProviderIDIsKnownByItsNodeRef(t *testing.T) {
	inOpenShift(t, func(t *testing.T, c cluster) {
		c.add(machinesim.Set{Name: workers, Min: 1, Max: 3, Replicas: 1, NoIDs: true})
		s := c.serve()
		require.NoError(t, s.Increase(workers, 2))
		s.Pass(20 * time.Minute)
		grown := c.machines(workers)
		servertest.RequireCode(t, codes.FailedPrecondition, s.DeleteMadeUp(workers, "unregistered", s.Running(workers)[1]))

		node := &pb.ExternalGrpcNode{Name: grown[1].Node}
		reply, err := s.NodeGroupForNode(t.Context(), &pb.NodeGroupForNodeRequest{Node: node})
		require.NoError(t, err)
		assert.Equal(t, workers, reply.GetNodeGroup().GetId())
		_, err = s.NodeGroupDeleteNodes(t.Context(), &pb.NodeGroupDeleteNodesRequest{Id: workers, Nodes: []*pb.ExternalGrpcNode{node}})
		require.NoError(t, err)
		c.settlesTo(s, without(grown, 1))
	})
}
