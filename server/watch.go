package server

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/outrigger-autoscaler/outrigger/proto/outrigger/v1"
	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
)

// heartbeat is the longest silence on a stream.
const heartbeat = 2 * time.Second

func (p *providerService) Watch(stream pb.ProviderService_WatchServer) error {
	requests := receive(stream)
	quiet := time.NewTimer(heartbeat)
	defer quiet.Stop()
	sent := sentGroups{byID: map[string]sentGroup{}, since: p.manager.Relist(stream.Context(), heartbeat)}
	for due, requested := true, false; ; {
		if err := p.tls.admit(stream.Context(), false); err != nil {
			return err
		}
		snapshot := p.manager.Snapshot()
		if message, news := sent.update(snapshot); news || due || requested {
			message.GpuLabel, message.Requested = snapshot.GPUs.Label, requested
			if err := stream.Send(message); err != nil {
				return err
			}
			quiet.Reset(heartbeat)
			p.manager.Nudge() // a watcher stands for the stock autoscaler's Refresh calls
		}
		due, requested = false, false
		select {
		case <-snapshot.Superseded:
		case <-quiet.C:
			due = true
		case <-requests:
			requested = true
		case <-stream.Context().Done():
			return stream.Context().Err()
		case <-p.stopping:
			return providers.Errorf(providers.ErrUnavailable, "the server is shutting down")
		}
	}
}

// receive delivers a value for each request. The stream goes on after the last.
func receive(stream pb.ProviderService_WatchServer) <-chan struct{} {
	requests := make(chan struct{})
	go func() {
		for _, err := stream.Recv(); err == nil; _, err = stream.Recv() {
			select {
			case requests <- struct{}{}:
			case <-stream.Context().Done():
			}
		}
	}()
	return requests
}

// sentGroups is what one watcher has been told.
type sentGroups struct {
	byID         map[string]sentGroup
	incomplete   string
	nodesVersion uint64
	// since keeps back the groups of a back end that has not been listed since the stream began.
	since groups.Moment
}

type sentGroup struct {
	view  *groups.View
	state *pb.GroupState
}

// update gives the message that brings the watcher up to the snapshot. At rest it only compares pointers.
func (s *sentGroups) update(snapshot *groups.Snapshot) (message *pb.WatchResponse, news bool) {
	message = &pb.WatchResponse{}
	behind, partial := snapshot.Behind(s.since)
	if partial = cmp.Or(snapshot.Partial, partial); partial != nil {
		message.Incomplete = partial.Error()
	}
	news, s.incomplete = message.Incomplete != s.incomplete, message.Incomplete
	if snapshot.Err != nil {
		return message, news
	}
	nodesVersion := snapshot.NodesVersion()
	for _, view := range snapshot.Views {
		before := s.byID[view.NodeGroup.GetId()]
		if before.view == view && nodesVersion == s.nodesVersion || slices.Contains(behind, view.Backend) {
			continue
		}
		state := groupState(snapshot, view)
		if !proto.Equal(state, before.state) {
			message.Groups = append(message.Groups, state)
		}
		s.byID[state.GetId()] = sentGroup{view, state}
	}
	s.nodesVersion = nodesVersion
	for id := range s.byID {
		if view, _ := snapshot.Group(id); view == nil {
			message.Removed = append(message.Removed, id)
			delete(s.byID, id)
		}
	}
	slices.Sort(message.Removed)
	return message, news || len(message.Groups)+len(message.Removed) > 0
}

func groupState(snapshot *groups.Snapshot, view *groups.View) *pb.GroupState {
	options, frozen := view.Declared.Options, view.Frozen
	if frozen == "" && view.Stale {
		frozen = "its latest read failed: " + view.LastError.Message
	}
	return &pb.GroupState{
		Id: view.NodeGroup.GetId(), MinSize: view.NodeGroup.GetMinSize(), MaxSize: view.NodeGroup.GetMaxSize(), TargetSize: view.Target,
		Machines: machines(snapshot, view), Template: view.TemplateBytes, PricePerHour: (*float64)(view.Declared.PricePerHour),
		EnforceMinSize: view.ScheduledMin > 0, FrozenReason: frozen,
		Options: &pb.GroupOptions{
			ScaleDownUtilizationThreshold:    (*float64)(options.ScaleDownUtilizationThreshold),
			ScaleDownGpuUtilizationThreshold: (*float64)(options.ScaleDownGPUUtilizationThreshold),
			ScaleDownUnneededTime:            optionalDuration(options.ScaleDownUnneededTime),
			ScaleDownUnreadyTime:             optionalDuration(options.ScaleDownUnreadyTime),
			MaxNodeProvisionTime:             optionalDuration(options.MaxNodeProvisionTime),
			ZeroOrMaxNodeScaling:             (*bool)(options.ZeroOrMaxNodeScaling),
			IgnoreDaemonSetsUtilization:      (*bool)(options.IgnoreDaemonSetsUtilization),
		},
	}
}

func optionalDuration(duration *providers.Duration) *durationpb.Duration {
	if duration == nil {
		return nil
	}
	return durationpb.New(time.Duration(*duration))
}
