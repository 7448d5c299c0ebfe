package server_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"google.golang.org/grpc/codes"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server"
	"github.com/outrigger-autoscaler/outrigger/server/cluster"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

// nodeEvents is a cluster that starts with no Nodes.
type nodeEvents struct{ *watch.FakeWatcher }

func (nodeEvents) IsWatchListSemanticsUnSupported() bool { return true }

func (nodeEvents) List(context.Context, metav1.ListOptions) (*corev1.NodeList, error) {
	return &corev1.NodeList{}, nil
}

func (n nodeEvents) Watch(context.Context, metav1.ListOptions) (watch.Interface, error) {
	return n.FakeWatcher, nil
}

func serveInCluster(t *testing.T, held ...providers.Group) (*servertest.Server, nodeEvents) {
	nodes := nodeEvents{watch.NewFake()}
	s := servertest.Start(t, server.Options{Backends: []groups.Backend{backend("m", held...)}, Cluster: cluster.Access{Nodes: cluster.NewNodeWatch(nodes)}})
	s.Pass(time.Second)
	return s, nodes
}

func liveNode(providerID string, ready corev1.ConditionStatus) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "n1"},
		Spec:       corev1.NodeSpec{ProviderID: providerID, Taints: []corev1.Taint{{Key: "passing", Effect: corev1.TaintEffectNoSchedule}}},
		Status: corev1.NodeStatus{
			Capacity: size("4", "15Gi"), Allocatable: size("3500m", "14Gi"),
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}},
		},
	}
}

func TestTemplatesLearnFromReadyNodesOfTheSameShape(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, nodes := serveInCluster(t, group("live", "m1"), group("empty"), priced(group("declared"), 1, "2", "8Gi"))
		cpu := func(id string) string { return s.Template(id).Status.Allocatable.Cpu().String() }
		nodes.Add(liveNode("mem://m1", corev1.ConditionFalse))
		s.Pass(2 * time.Second)
		assert.Equal(t, "3920m", cpu("live"), "computed")

		nodes.Modify(liveNode("mem://m1", corev1.ConditionTrue))
		s.Pass(2 * time.Second)
		assert.Equal(t, []string{"3500m", "3500m", "2"}, []string{cpu("live"), cpu("empty"), cpu("declared")})
		assert.Empty(t, s.Template("live").Spec.Taints)

		nodes.Delete(liveNode("mem://m1", corev1.ConditionTrue))
		s.Pass(time.Minute)
		assert.Equal(t, "3500m", cpu("live"), "kept after the last Node is gone")
	})
}

func TestClusterGivesTheSpellingAndGuardsUndrainedDeletes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, nodes := serveInCluster(t, group("g", "m1"))
		nodes.Add(liveNode("mem:///zone/M1", corev1.ConditionTrue))
		synctest.Wait()
		assert.Equal(t, []string{"mem:///zone/M1"}, s.Running("g"))
		servertest.RequireCode(t, codes.FailedPrecondition, s.DeleteMadeUp("g", "unregistered", "mem://m1"))
	})
}

func TestANodeThatTheBackEndNamesIsItsMachineWhateverItsProviderID(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tied := group("g", "m1")
		tied.Machines[0].NodeName = "n1"
		s, nodes := serveInCluster(t, tied)
		nodes.Add(liveNode("k3s://unrelated", corev1.ConditionTrue))
		s.Pass(time.Second)
		assert.Equal(t, []string{"k3s://unrelated"}, s.Running("g"))
		for providerID, want := range map[string]struct {
			group string
			code  codes.Code // this back end denies every removal that reaches it
		}{"k3s://unrelated": {"g", codes.PermissionDenied}, "k3s://earlier": {"", codes.InvalidArgument}} {
			node := &pb.ExternalGrpcNode{Name: "n1", ProviderID: providerID}
			reply, err := s.NodeGroupForNode(t.Context(), &pb.NodeGroupForNodeRequest{Node: node})
			assert.NoError(t, err)
			assert.Equal(t, want.group, reply.GetNodeGroup().GetId())
			_, err = s.NodeGroupDeleteNodes(t.Context(), &pb.NodeGroupDeleteNodesRequest{Id: "g", Nodes: []*pb.ExternalGrpcNode{node}})
			servertest.RequireCode(t, want.code, err)
		}
	})
}
