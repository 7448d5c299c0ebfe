package remote_test

import (
	"context"
	"net"
	"path"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/test/bufconn"
	"google.golang.org/protobuf/types/known/durationpb"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/outrigger-autoscaler/outrigger/core/remote"
	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
)

// stock is a third party's provider, which has only externalgrpc, of one generation.
type stock struct {
	pb.UnimplementedCloudProviderServer
	older bool

	mu     sync.Mutex
	groups []*stockGroup
	calls  map[string]int
	// before and after fail a call, by its name, before or after it has taken effect.
	before, after map[string]error
	deleted       []*pb.ExternalGrpcNode
}

type stockGroup struct {
	id               string
	min, max, target int32
	machines         []string
	template         []byte
	price            float64
	err              error
	// lagging keeps an increase from showing.
	lagging bool
}

func newGroup(id string, machines ...string) *stockGroup {
	template, _ := (&corev1.Node{Status: corev1.NodeStatus{Capacity: corev1.ResourceList{"cpu": resource.MustParse("4")}}}).Marshal()
	return &stockGroup{id: id, max: 10, target: int32(len(machines)), machines: machines, template: template, price: 0.25}
}

// follow runs a client of whatever register serves.
func follow(t *testing.T, register func(*grpc.Server), options ...grpc.ServerOption) remote.Provider {
	listener, server := bufconn.Listen(1<<16), grpc.NewServer(options...)
	register(server)
	var running sync.WaitGroup
	running.Go(func() { _ = server.Serve(listener) })
	provider, err := remote.Dial(remote.Config{Address: "memory:1"}, zap.NewNop(),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }))
	require.NoError(t, err)
	running.Go(func() { provider.Run(t.Context(), func() {}) })
	t.Cleanup(func() {
		server.Stop()
		running.Wait()
	})
	synctest.Wait()
	return provider
}

func (s *stock) start(t *testing.T) remote.Provider {
	s.calls = map[string]int{}
	return follow(t, func(server *grpc.Server) { pb.RegisterCloudProviderServer(server, s) },
		grpc.UnaryInterceptor(func(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			name := path.Base(info.FullMethod)
			if s.calls[name]++; s.before[name] != nil {
				return nil, s.before[name]
			}
			reply, err := handler(ctx, request)
			if s.after[name] != nil {
				return nil, s.after[name]
			}
			return reply, err
		}))
}

func (s *stock) change(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func pass(duration time.Duration) {
	time.Sleep(duration)
	synctest.Wait()
}

func (s *stock) find(id string) *stockGroup {
	return s.groups[slices.IndexFunc(s.groups, func(g *stockGroup) bool { return g.id == id })]
}

func (s *stock) NodeGroups(context.Context, *pb.NodeGroupsRequest) (*pb.NodeGroupsResponse, error) {
	reply := &pb.NodeGroupsResponse{}
	for _, g := range s.groups {
		reply.NodeGroups = append(reply.NodeGroups, &pb.NodeGroup{Id: g.id, MinSize: g.min, MaxSize: g.max})
	}
	return reply, nil
}

func (s *stock) GPULabel(context.Context, *pb.GPULabelRequest) (*pb.GPULabelResponse, error) {
	return &pb.GPULabelResponse{Label: "example.com/gpu"}, nil
}

func (s *stock) NodeGroupTargetSize(_ context.Context, request *pb.NodeGroupTargetSizeRequest) (*pb.NodeGroupTargetSizeResponse, error) {
	g := s.find(request.GetId())
	return &pb.NodeGroupTargetSizeResponse{TargetSize: g.target}, g.err
}

func (s *stock) NodeGroupNodes(_ context.Context, request *pb.NodeGroupNodesRequest) (*pb.NodeGroupNodesResponse, error) {
	g, reply := s.find(request.GetId()), &pb.NodeGroupNodesResponse{}
	slices.Reverse(g.machines) // no order is promised
	for _, id := range g.machines {
		instance := &pb.Instance{Id: id}
		if id == "sold-out" {
			instance.Status = &pb.InstanceStatus{InstanceState: pb.InstanceStatus_instanceCreating, ErrorInfo: &pb.InstanceErrorInfo{ErrorCode: "Full", InstanceErrorClass: 1}}
		}
		reply.Instances = append(reply.Instances, instance)
	}
	return reply, nil
}

func (s *stock) NodeGroupTemplateNodeInfo(_ context.Context, request *pb.NodeGroupTemplateNodeInfoRequest) (*pb.NodeGroupTemplateNodeInfoResponse, error) {
	if s.older {
		return &pb.NodeGroupTemplateNodeInfoResponse{NodeInfo: s.find(request.GetId()).template}, nil
	}
	return &pb.NodeGroupTemplateNodeInfoResponse{NodeBytes: s.find(request.GetId()).template}, nil
}

// NodeGroupGetOptions overrides one of each type, two of them with the value of the stock default.
func (s *stock) NodeGroupGetOptions(_ context.Context, request *pb.NodeGroupAutoscalingOptionsRequest) (*pb.NodeGroupAutoscalingOptionsResponse, error) {
	options := request.GetDefaults()
	options.ScaleDownUtilizationThreshold, options.IgnoreDaemonSetsUtilization = 0.5, false
	if s.older {
		options.ScaleDownUnneededTime, options.MaxNodeProvisionTime = &pb.KubeDuration{Duration: int64(time.Minute)}, &pb.KubeDuration{}
	} else {
		options.ScaleDownUnneededDuration = durationpb.New(time.Minute)
	}
	return &pb.NodeGroupAutoscalingOptionsResponse{NodeGroupAutoscalingOptions: options}, nil
}

func (s *stock) PricingNodePrice(_ context.Context, request *pb.PricingNodePriceRequest) (*pb.PricingNodePriceResponse, error) {
	seconds := request.GetEndTimestamp().GetSeconds() - request.GetStartTimestamp().GetSeconds()
	if s.older {
		seconds = request.GetEndTime().GetSeconds() - request.GetStartTime().GetSeconds()
	}
	name := request.GetNode().GetName()
	return &pb.PricingNodePriceResponse{Price: s.find(name[len("template-node-for-"):len(name)-2]).price * float64(seconds) / 3600}, nil
}

func (s *stock) NodeGroupIncreaseSize(_ context.Context, request *pb.NodeGroupIncreaseSizeRequest) (*pb.NodeGroupIncreaseSizeResponse, error) {
	if g := s.find(request.GetId()); !g.lagging {
		g.target += request.GetDelta()
	}
	return &pb.NodeGroupIncreaseSizeResponse{}, nil
}

func (s *stock) NodeGroupDecreaseTargetSize(_ context.Context, request *pb.NodeGroupDecreaseTargetSizeRequest) (*pb.NodeGroupDecreaseTargetSizeResponse, error) {
	s.find(request.GetId()).target += request.GetDelta()
	return &pb.NodeGroupDecreaseTargetSizeResponse{}, nil
}

// NodeGroupDeleteNodes goes on listing the machines as running.
func (s *stock) NodeGroupDeleteNodes(_ context.Context, request *pb.NodeGroupDeleteNodesRequest) (*pb.NodeGroupDeleteNodesResponse, error) {
	s.find(request.GetId()).target -= int32(len(request.GetNodes()))
	s.deleted = append(s.deleted, request.GetNodes()...)
	return &pb.NodeGroupDeleteNodesResponse{}, nil
}
