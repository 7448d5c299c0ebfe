package rig_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	corev1 "k8s.io/api/core/v1"

	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
	"github.com/outrigger-autoscaler/outrigger/rig"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

// thirdParty is a provider that shares no code with ours. It has one group, and only the calls that externalgrpc requires.
type thirdParty struct {
	pb.UnimplementedCloudProviderServer
	templates bool

	mu      sync.Mutex
	servers []rented
	made    int
}

type rented struct {
	name string
	upAt time.Time
}

func (s rented) node() *corev1.Node {
	node := kube.Node(s.name, 2, 8<<30, map[string]string{"pool": "acme"})
	node.Spec.ProviderID = "acme://" + s.name
	return node
}

func (p *thirdParty) list() []rented {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.servers)
}

func (p *thirdParty) Machines() (machines []rig.Machine) {
	for _, server := range p.list() {
		machine := rig.Machine{Group: "acme", Name: server.name, CloudController: true}
		if time.Now().After(server.upAt) {
			machine.Node = server.node
		}
		machines = append(machines, machine)
	}
	return machines
}

func (p *thirdParty) Serve(ctx context.Context, _ *rig.Process, listener net.Listener) error {
	server := grpc.NewServer()
	pb.RegisterCloudProviderServer(server, p)
	context.AfterFunc(ctx, server.Stop)
	return server.Serve(listener)
}

func (p *thirdParty) NodeGroups(context.Context, *pb.NodeGroupsRequest) (*pb.NodeGroupsResponse, error) {
	return &pb.NodeGroupsResponse{NodeGroups: []*pb.NodeGroup{{Id: "acme", MinSize: 1, MaxSize: 4}}}, nil
}

func (p *thirdParty) NodeGroupTargetSize(context.Context, *pb.NodeGroupTargetSizeRequest) (*pb.NodeGroupTargetSizeResponse, error) {
	return &pb.NodeGroupTargetSizeResponse{TargetSize: int32(len(p.list()))}, nil
}

func (p *thirdParty) NodeGroupNodes(context.Context, *pb.NodeGroupNodesRequest) (*pb.NodeGroupNodesResponse, error) {
	reply := &pb.NodeGroupNodesResponse{}
	for _, server := range p.list() {
		reply.Instances = append(reply.Instances, &pb.Instance{Id: "acme://" + server.name})
	}
	return reply, nil
}

func (p *thirdParty) NodeGroupTemplateNodeInfo(ctx context.Context, request *pb.NodeGroupTemplateNodeInfoRequest) (*pb.NodeGroupTemplateNodeInfoResponse, error) {
	if !p.templates {
		return p.UnimplementedCloudProviderServer.NodeGroupTemplateNodeInfo(ctx, request)
	}
	node, err := rented{name: "template"}.node().Marshal()
	return &pb.NodeGroupTemplateNodeInfoResponse{NodeBytes: node}, err
}

func (p *thirdParty) NodeGroupIncreaseSize(_ context.Context, request *pb.NodeGroupIncreaseSizeRequest) (*pb.NodeGroupIncreaseSizeResponse, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for range request.GetDelta() {
		p.made++
		p.servers = append(p.servers, rented{fmt.Sprint("acme-", p.made), time.Now().Add(bootTime)})
	}
	return &pb.NodeGroupIncreaseSizeResponse{}, nil
}

func (p *thirdParty) NodeGroupDeleteNodes(_ context.Context, request *pb.NodeGroupDeleteNodesRequest) (*pb.NodeGroupDeleteNodesResponse, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, node := range request.GetNodes() {
		p.servers = slices.DeleteFunc(p.servers, func(s rented) bool { return "acme://"+s.name == node.GetProviderID() })
	}
	return &pb.NodeGroupDeleteNodesResponse{}, nil
}

func TestAProviderWithOnlyExternalGRPCWorksBesideOurs(t *testing.T) {
	scenarios(t, map[string]bool{"with a template": true, "with none": false}, func(w *world, templates bool) {
		w.Add("acme", &thirdParty{templates: templates, servers: []rented{{name: "acme-0"}}})
		w.aws(awssim.Group{Name: "burst", Max: 9})
		w.priorities("50: [acme]\n10: [burst]")
		peak := w.peak(w.machineCount)
		w.large("web", 6)
		w.start(quickly, "--expander=priority")
		w.pass(10 * time.Second)
		w.crash()
		w.pass(settle)
		w.Equal([]int{4, 2}, w.Sizes("acme", "burst"))
		w.Equal(6, w.Serving("web"))
		w.large("web", 0)
		w.pass(settle)
		w.Equal([]int{1, 0}, w.Sizes("acme", "burst"))
		w.Equal(6, peak())
		w.Empty(w.complaints())
	})
}

// This provider knows nothing of Nodes, so it would not stop the core from deleting a working machine.
func TestAMachineThatJoinsUnseenIsKept(t *testing.T) {
	scenarios(t, map[string]func(kube.Request) bool{
		"the cluster is out of reach": func(kube.Request) bool { return true },
		"the watches have stalled":    func(request kube.Request) bool { return request.GetVerb() == "watch" },
	}, func(w *world, cut func(kube.Request) bool) {
		w.Add("acme", &thirdParty{templates: true, servers: []rented{{name: "acme-0"}}})
		w.large("web", 3)
		w.start("--max-node-provision-time=1m")
		w.pass(10 * time.Second)
		w.core.Intercept(func(request kube.Request) error {
			if cut(request) {
				return errors.New("no route to host")
			}
			return nil
		})
		w.pass(2 * settle)
		w.core.Intercept(nil)
		w.pass(settle)
		w.Zero(len(w.Losses()))
		w.Equal(3, w.Serving("web"))
	})
}
