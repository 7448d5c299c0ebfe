package servertest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"

	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	outriggerpb "github.com/outrigger-autoscaler/outrigger/proto/outrigger/v1"
)

// Bounds gives each offered group's minimum and maximum.
func (s *Server) Bounds() map[string][2]int {
	s.t.Helper()
	reply, err := s.NodeGroups(s.t.Context(), &pb.NodeGroupsRequest{})
	require.NoError(s.t, err)
	bounds := map[string][2]int{}
	for _, group := range reply.GetNodeGroups() {
		bounds[group.GetId()] = [2]int{int(group.GetMinSize()), int(group.GetMaxSize())}
	}
	return bounds
}

// Target is the group's target size.
func (s *Server) Target(group string) int {
	s.t.Helper()
	reply, err := s.NodeGroupTargetSize(s.t.Context(), &pb.NodeGroupTargetSizeRequest{Id: group})
	require.NoError(s.t, err)
	return int(reply.GetTargetSize())
}

// Instances lists the group's machines and slots.
func (s *Server) Instances(group string) []*pb.Instance {
	s.t.Helper()
	reply, err := s.NodeGroupNodes(s.t.Context(), &pb.NodeGroupNodesRequest{Id: group})
	require.NoError(s.t, err)
	return reply.GetInstances()
}

func (s *Server) ids(group string, keep func(*pb.InstanceStatus) bool) (ids []string) {
	s.t.Helper()
	for _, instance := range s.Instances(group) {
		if keep(instance.GetStatus()) {
			ids = append(ids, instance.GetId())
		}
	}
	return ids
}

// Running lists the ids of the running instances.
func (s *Server) Running(group string) []string {
	s.t.Helper()
	return s.ids(group, func(is *pb.InstanceStatus) bool { return is.GetInstanceState() == pb.InstanceStatus_instanceRunning })
}

// Creating lists the ids of the instances on their way, failed ones included.
func (s *Server) Creating(group string) []string {
	s.t.Helper()
	return s.ids(group, func(is *pb.InstanceStatus) bool { return is.GetInstanceState() == pb.InstanceStatus_instanceCreating })
}

// Failed lists the ids of the instances that show a creation error.
func (s *Server) Failed(group string) []string {
	s.t.Helper()
	return s.ids(group, func(is *pb.InstanceStatus) bool { return is.GetErrorInfo() != nil })
}

// Owner asks for the group of a real Node.
func (s *Server) Owner(providerID string) string {
	s.t.Helper()
	reply, err := s.NodeGroupForNode(s.t.Context(), &pb.NodeGroupForNodeRequest{Node: &pb.ExternalGrpcNode{ProviderID: providerID, Name: "node"}})
	require.NoError(s.t, err)
	return reply.GetNodeGroup().GetId()
}

// Template is the group's template node.
func (s *Server) Template(group string) *corev1.Node {
	s.t.Helper()
	reply, err := s.NodeGroupTemplateNodeInfo(s.t.Context(), &pb.NodeGroupTemplateNodeInfoRequest{Id: group})
	require.NoError(s.t, err)
	require.Equal(s.t, reply.GetNodeBytes(), reply.GetNodeInfo(), "both wire generations get the same Node")
	var node corev1.Node
	require.NoError(s.t, node.Unmarshal(reply.GetNodeBytes()))
	return &node
}

// Status is the outrigger.v1 status of everything.
func (s *Server) Status() *outriggerpb.StatusResponse {
	s.t.Helper()
	reply, err := outriggerpb.NewProviderServiceClient(s.Conn).Status(s.t.Context(), &outriggerpb.StatusRequest{})
	require.NoError(s.t, err)
	return reply
}

// GroupStatus is the outrigger.v1 status of one group.
func (s *Server) GroupStatus(group string) *outriggerpb.Group {
	s.t.Helper()
	reply, err := outriggerpb.NewProviderServiceClient(s.Conn).Status(s.t.Context(), &outriggerpb.StatusRequest{Group: group})
	require.NoError(s.t, err)
	return reply.GetGroups()[0]
}

// Warnings gives the group's warnings, one to a line.
func (s *Server) Warnings(group string) string {
	s.t.Helper()
	return strings.Join(s.GroupStatus(group).GetWarnings(), "\n")
}

// Increase calls NodeGroupIncreaseSize.
func (s *Server) Increase(group string, delta int32) error {
	_, err := s.NodeGroupIncreaseSize(s.t.Context(), &pb.NodeGroupIncreaseSizeRequest{Id: group, Delta: delta})
	return err
}

// Decrease calls NodeGroupDecreaseTargetSize, whose delta is negative.
func (s *Server) Decrease(group string, delta int32) error {
	_, err := s.NodeGroupDecreaseTargetSize(s.t.Context(), &pb.NodeGroupDecreaseTargetSizeRequest{Id: group, Delta: delta})
	return err
}

// Delete deletes real, drained Nodes.
func (s *Server) Delete(group string, providerIDs ...string) error {
	return s.delete(group, nil, providerIDs)
}

// DeleteMadeUp deletes instances as the stock autoscaler does those that it takes to have no Node.
func (s *Server) DeleteMadeUp(group, reason string, providerIDs ...string) error {
	return s.delete(group, map[string]string{"k8s.io/cluster-autoscaler/fake-node-reason": reason}, providerIDs)
}

func (s *Server) delete(group string, annotations map[string]string, providerIDs []string) error {
	request := &pb.NodeGroupDeleteNodesRequest{Id: group}
	for _, id := range providerIDs {
		request.Nodes = append(request.Nodes, &pb.ExternalGrpcNode{ProviderID: id, Name: id, Annotations: annotations})
	}
	_, err := s.NodeGroupDeleteNodes(s.t.Context(), request)
	return err
}

// RequireCode fails the test unless err has the gRPC code.
func RequireCode(t *testing.T, want codes.Code, err error) {
	t.Helper()
	require.Equal(t, want.String(), status.Code(err).String(), "error: %v", err)
}
