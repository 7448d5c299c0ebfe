package remote

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/outrigger-autoscaler/outrigger/internal/pause"
	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
)

const (
	pollInterval = 5 * time.Second
	// detailsLife is how long templates, options, prices and the GPU label are kept, and the lack of a Watch believed.
	detailsLife     = 5 * time.Minute
	pollParallelism = 16
)

// poller is the source for a provider that has only externalgrpc.
type poller struct {
	*client

	// listing guards what follows and each group's latest reading, and keeps reports in order.
	listing  sync.Mutex
	listed   []*pb.NodeGroup
	groups   map[string]*polledGroup
	gpuLabel string
}

type polledGroup struct {
	id string
	// turn is held for a read or a write, so that no older reading replaces a newer. It guards the next three fields.
	turn      chan struct{}
	details   reading
	detailsAt time.Time
	deleted   map[string]time.Time // machines that the provider agreed to delete, and when

	latest reading
	// sized is set once its target has been read.
	sized bool
}

// follow polls until that fails, or it is time to ask for a Watch again.
func (p *poller) follow(ctx context.Context) error {
	labelled := false
	for start := time.Now(); time.Since(start) < detailsLife && ctx.Err() == nil; pause.For(ctx, pollInterval) {
		if _, err := p.stock.Refresh(ctx, &pb.RefreshRequest{}); err != nil && !unsupported(err) {
			return err
		}
		reply, err := p.stock.NodeGroups(ctx, &pb.NodeGroupsRequest{})
		if err != nil {
			return err
		}
		labelled = labelled || p.readGPULabel(ctx)
		p.readGroups(ctx, reply.GetNodeGroups())
	}
	return nil
}

// unsupported also knows the plain errors with which upstream's example service says so.
func unsupported(err error) bool {
	return status.Code(err) == codes.Unimplemented || status.Code(err) == codes.Unknown && strings.Contains(strings.ToLower(err.Error()), "not implemented")
}

func (p *poller) readGPULabel(ctx context.Context) bool {
	reply, err := p.stock.GPULabel(ctx, &pb.GPULabelRequest{})
	if err != nil && !unsupported(err) {
		p.log.Warn("cannot read the GPU label", zap.Error(err))
		return false
	}
	p.listing.Lock()
	defer p.listing.Unlock()
	p.gpuLabel = reply.GetLabel()
	return true
}

func (p *poller) readGroups(ctx context.Context, listed []*pb.NodeGroup) {
	groups := make(map[string]*polledGroup, len(listed))
	for _, entry := range listed {
		id := entry.GetId()
		if groups[id] = p.group(id); groups[id] == nil {
			groups[id] = &polledGroup{id: id, turn: make(chan struct{}, 1), deleted: map[string]time.Time{}}
		}
	}
	var reads errgroup.Group
	reads.SetLimit(pollParallelism)
	for _, g := range groups {
		reads.Go(func() error {
			select {
			case g.turn <- struct{}{}:
				p.refreshDetails(ctx, g)
				_, _ = p.read(ctx, g) // a failure is in the reading
				<-g.turn
			default: // the write under way ends with a reading
			}
			return nil
		})
	}
	_ = reads.Wait()
	if ctx.Err() == nil {
		p.listing.Lock()
		defer p.listing.Unlock()
		p.listed, p.groups = listed, groups
		p.hear(p, p.report())
	}
}

func (p *poller) group(id string) *polledGroup {
	p.listing.Lock()
	defer p.listing.Unlock()
	return p.groups[id]
}

// report puts the latest readings together. The caller holds listing.
func (p *poller) report() listing {
	news := listing{gpuLabel: p.gpuLabel}
	for _, entry := range p.listed {
		g := p.groups[entry.GetId()]
		r := g.latest
		if !g.sized {
			// A target of 0 would hide from the limits the machines that were ordered before a restart.
			news.incomplete = fmt.Sprintf("the size of group %.200q is not known: %s", g.id, r.Frozen)
			continue
		}
		r.ID, r.Min, r.Max = entry.GetId(), int(entry.GetMinSize()), int(entry.GetMaxSize())
		news.groups = append(news.groups, r)
	}
	return news
}

// read takes the group's latest reading. The caller holds its turn.
func (p *poller) read(ctx context.Context, g *polledGroup) (reading, error) {
	r := g.details
	size, err := p.stock.NodeGroupTargetSize(ctx, &pb.NodeGroupTargetSizeRequest{Id: g.id})
	var nodes *pb.NodeGroupNodesResponse
	if err == nil {
		nodes, err = p.stock.NodeGroupNodes(ctx, &pb.NodeGroupNodesRequest{Id: g.id})
	}
	if err != nil {
		r.Frozen = fmt.Sprintf("it cannot be read: %s", status.Convert(err).Message())
	}
	r.Target = int(size.GetTargetSize())
	for _, instance := range nodes.GetInstances() {
		r.Machines = append(r.Machines, readInstance(instance))
	}
	sortMachines(r.Machines)
	if err == nil {
		g.markDeleted(r.Machines)
	}
	p.listing.Lock()
	defer p.listing.Unlock()
	g.latest, g.sized = r, g.sized || size != nil
	return r, err
}

func readInstance(instance *pb.Instance) Machine {
	state, failure := instance.GetStatus().GetInstanceState(), instance.GetStatus().GetErrorInfo()
	machine := Machine{ProviderID: instance.GetId(), Deleting: state == pb.InstanceStatus_instanceDeleting}
	if state == pb.InstanceStatus_instanceCreating && failure.GetErrorCode() != "" {
		machine.Failure = &Failure{Code: failure.GetErrorCode(), Message: failure.GetErrorMessage()}
	}
	return machine
}
