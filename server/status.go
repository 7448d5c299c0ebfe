package server

import (
	"context"
	"maps"
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/outrigger-autoscaler/outrigger/proto/outrigger/v1"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
	"github.com/outrigger-autoscaler/outrigger/server/template"
)

// providerService answers the outrigger.v1 calls.
type providerService struct {
	pb.UnimplementedProviderServiceServer
	manager *groups.Manager
	tls     *TLS
	// stopping is closed when the server begins to shut down.
	stopping <-chan struct{}
}

func (p *providerService) Status(_ context.Context, request *pb.StatusRequest) (*pb.StatusResponse, error) {
	snapshot := p.manager.Snapshot()
	views := snapshot.Views
	if request.GetGroup() != "" {
		view, err := snapshot.Group(request.GetGroup())
		if err != nil {
			return nil, err
		}
		views = []*groups.View{view}
	}
	return statusOf(snapshot, views), nil
}

func statusOf(snapshot *groups.Snapshot, views []*groups.View) *pb.StatusResponse {
	reply := &pb.StatusResponse{ConfigError: problemStatus(snapshot.ConfigProblem), Warnings: snapshot.Warnings, DryRun: snapshot.DryRun}
	for _, backend := range snapshot.Backends {
		reply.Backends = append(reply.Backends, backendStatus(backend))
	}
	for _, view := range views {
		reply.Groups = append(reply.Groups, groupStatus(snapshot, view))
	}
	return reply
}

func backendStatus(view groups.BackendView) *pb.Backend {
	backend := &pb.Backend{Name: view.Name, Error: problemStatus(view.Failure)}
	if !view.ListedAt.IsZero() {
		backend.ListedAt = timestamppb.New(view.ListedAt)
	}
	for _, name := range slices.Sorted(maps.Keys(view.Ignored)) {
		backend.IgnoredGroups = append(backend.IgnoredGroups, &pb.IgnoredGroup{Name: name, Reason: view.Ignored[name]})
	}
	return backend
}

func groupStatus(snapshot *groups.Snapshot, view *groups.View) *pb.Group {
	return &pb.Group{
		Id: view.NodeGroup.GetId(), Backend: view.Backend,
		MinSize: view.NodeGroup.GetMinSize(), MaxSize: view.NodeGroup.GetMaxSize(), TargetSize: view.Target,
		Machines: machines(snapshot, view),
		Template: templateStatus(view.Template), PricePerHour: (*float64)(view.Declared.PricePerHour),
		ReadAt: timestamppb.New(view.ReadAt), Stale: view.Stale, FrozenReason: view.Frozen, Paused: view.Paused(),
		Warnings: view.Warnings, LastError: problemStatus(view.LastError),
	}
}

func machines(snapshot *groups.Snapshot, view *groups.View) []*pb.Machine {
	all := make([]*pb.Machine, len(view.Members))
	for i := range view.Members {
		member := &view.Members[i]
		node := snapshot.Node(member)
		instance := member.Instance(node)
		all[i] = &pb.Machine{ProviderId: instance.GetId(), State: pb.MachineState(instance.GetStatus().GetInstanceState()), Placeholder: member.Placeholder}
		if node.Present() {
			all[i].NodeName = node.Name
		} else if failure := member.Failure; failure != nil {
			all[i].Failure = &pb.Failure{Code: failure.Code, Message: failure.Message, OutOfCapacity: failure.OutOfCapacity}
		}
	}
	return all
}

func templateStatus(predicted template.Template) *pb.Template {
	status := &pb.Template{Labels: predicted.Node.Labels}
	for _, taint := range predicted.Node.Spec.Taints {
		status.Taints = append(status.Taints, taint.ToString())
	}
	for _, name := range slices.Sorted(maps.Keys(predicted.Figures)) {
		figure := predicted.Figures[name]
		status.Figures = append(status.Figures, &pb.Figure{
			Resource: string(name), Capacity: figure.Capacity.String(), Allocatable: figure.Allocatable.String(),
			Source: figure.Source, Origin: figure.Origin,
		})
	}
	return status
}

func problemStatus(problem *groups.Problem) *pb.Problem {
	if problem == nil {
		return nil
	}
	return &pb.Problem{Message: problem.Message, At: timestamppb.New(problem.At)}
}
