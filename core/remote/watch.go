package remote

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/outrigger-autoscaler/outrigger/proto/outrigger/v1"
)

// maxSilence is three of the server's heartbeats.
const maxSilence = 6 * time.Second

// watcher is the source for one outrigger.v1 stream.
type watcher struct {
	*client
	stream pb.ProviderService_WatchClient
	ended  <-chan struct{}

	asking sync.Mutex
	// waiting has a channel to close for each request not yet answered, oldest first.
	waiting []chan struct{}
}

// watch follows one stream until it fails.
func (c *client) watch(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(maxSilence, func() { cancel(fmt.Errorf("it has been silent for %s", maxSilence)) })
	defer silence.Stop()
	stream, err := c.native.Watch(ctx)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	w := &watcher{client: c, stream: stream, ended: ctx.Done()}
	groups := map[string][]reading{} // more than one for an id is nonsense, which the client must get to see
	var last *pb.WatchResponse
	for {
		message, err := stream.Recv()
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		silence.Reset(maxSilence)
		// An empty list is heard again and again, until it is believed.
		if applyChanges(groups, message) || last == nil || len(groups) == 0 || message.GetIncomplete() != last.GetIncomplete() || message.GetGpuLabel() != last.GetGpuLabel() {
			c.hear(w, listing{groups: slices.Concat(slices.Collect(maps.Values(groups))...), gpuLabel: message.GetGpuLabel(), incomplete: message.GetIncomplete()})
		}
		if last = message; message.GetRequested() {
			w.answered()
		}
	}
}

func applyChanges(groups map[string][]reading, message *pb.WatchResponse) (changed bool) {
	for _, id := range message.GetRemoved() {
		delete(groups, id)
	}
	fresh := map[string][]reading{}
	for _, state := range message.GetGroups() {
		fresh[state.GetId()] = append(fresh[state.GetId()], readState(state))
	}
	maps.Copy(groups, fresh)
	return len(fresh)+len(message.GetRemoved()) > 0
}

func readState(state *pb.GroupState) reading {
	options := cmp.Or(state.GetOptions(), &pb.GroupOptions{})
	group := Group{
		ID: state.GetId(), Min: int(state.GetMinSize()), Max: int(state.GetMaxSize()), Target: int(state.GetTargetSize()),
		PricePerHour: state.PricePerHour, Frozen: state.GetFrozenReason(), EnforceMin: state.GetEnforceMinSize(),
		Options: Options{
			UtilizationThreshold: options.ScaleDownUtilizationThreshold, GPUUtilizationThreshold: options.ScaleDownGpuUtilizationThreshold,
			UnneededTime: optionalDuration(options.GetScaleDownUnneededTime()), UnreadyTime: optionalDuration(options.GetScaleDownUnreadyTime()),
			ProvisionTime: optionalDuration(options.GetMaxNodeProvisionTime()),
			ZeroOrMax:     options.ZeroOrMaxNodeScaling, IgnoreDaemonSetsUtilization: options.IgnoreDaemonSetsUtilization,
		},
	}
	for _, given := range state.GetMachines() {
		machine := Machine{
			ProviderID: given.GetProviderId(), NodeName: given.GetNodeName(),
			Deleting: given.GetState() == pb.MachineState_MACHINE_STATE_DELETING, Placeholder: given.GetPlaceholder(),
		}
		if failure := given.GetFailure(); failure != nil {
			machine.Failure = &Failure{Code: failure.GetCode(), Message: failure.GetMessage()}
		}
		group.Machines = append(group.Machines, machine)
	}
	sortMachines(group.Machines)
	return reading{group, state.GetTemplate()}
}

func optionalDuration(duration *durationpb.Duration) *time.Duration {
	if duration == nil {
		return nil
	}
	return new(duration.AsDuration())
}

// catchUp reports whether the State now shows all that the server knew when it was called.
func (w *watcher) catchUp(ctx context.Context) bool {
	answer := make(chan struct{})
	w.asking.Lock()
	w.waiting = append(w.waiting, answer)
	_ = w.stream.Send(&pb.WatchRequest{}) // a failure ends the stream
	w.asking.Unlock()
	select {
	case <-answer:
		return true
	case <-w.ended:
	case <-ctx.Done():
	case <-time.After(w.timeout):
	}
	return false
}

func (w *watcher) answered() {
	w.asking.Lock()
	defer w.asking.Unlock()
	if len(w.waiting) > 0 {
		close(w.waiting[0])
		w.waiting = w.waiting[1:]
	}
}

func (w *watcher) write(ctx context.Context, change *write) (inDoubt bool, err error) {
	if change.victims == nil {
		_, err = w.native.Resize(ctx, &pb.ResizeRequest{Group: change.group, ExpectedSize: new(int32(change.from)), TargetSize: new(int32(change.to))})
	} else {
		// The server skips a create-error that it has stopped showing to the stock autoscaler. It still shows it to us.
		for i := range change.victims {
			change.victims[i].Reason = Unregistered
		}
		err = w.deleteNodes(ctx, change)
	}
	switch {
	case err == nil:
		return !w.catchUp(ctx), nil
	case !refused(err):
		return true, err
	}
	w.catchUp(ctx) // for the fresh read that the refusal rests on
	if change.victims == nil && status.Code(err) == codes.Aborted {
		err = fmt.Errorf("%w: %s", ErrChanged, status.Convert(err).Message())
	}
	return false, err
}

func (w *watcher) settle(ctx context.Context, change *write) bool {
	_, err := w.native.Reread(ctx, &pb.RereadRequest{Group: change.group})
	return (err == nil || status.Code(err) == codes.NotFound) && w.catchUp(ctx) && !w.withheld(change.group)
}

// withheld reports whether a group is missing from an incomplete listing, so that what we hold of it is old.
func (w *watcher) withheld(group string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.heard.incomplete != nil && w.heard.groups[group].Frozen == w.heard.incomplete.Error()
}
