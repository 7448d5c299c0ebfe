package remote

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/outrigger-autoscaler/outrigger/internal/pause"
	stockpb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
)

// write is a delete if it has victims, and otherwise a resize.
type write struct {
	group    string
	from, to int
	victims  []Victim
	endedAt  time.Time
}

// doubt is how much the write may yet add to the target.
func (w *write) doubt(target int) int {
	if w.to <= w.from {
		return 0
	}
	return max(w.to-target, 0)
}

func (c *client) Resize(ctx context.Context, group string, from, to int) error {
	if min(from, to) < 0 || max(from, to) > maxTarget {
		return fmt.Errorf("cannot resize from %d to %d: sizes go from 0 to %d", from, to, maxTarget)
	}
	return c.submit(ctx, &write{group: group, from: from, to: to})
}

func (c *client) Delete(ctx context.Context, group string, victims []Victim) error {
	if len(victims) == 0 {
		return nil
	}
	return c.submit(ctx, &write{group: group, victims: slices.Clone(victims)})
}

func (c *client) submit(ctx context.Context, w *write) error {
	switch group := c.State().find(w.group); {
	case ctx.Err() != nil:
		return ctx.Err()
	case group == nil:
		return fmt.Errorf("%w: it is gone", ErrChanged)
	case group.Frozen != "":
		return fmt.Errorf("%w: it is frozen: %s", ErrChanged, group.Frozen)
	}
	inDoubt, err := c.currentSource().write(ctx, w)
	if inDoubt {
		w.endedAt = time.Now()
		c.update(func() { c.doubts = append(c.doubts, w) })
		select {
		case c.doubted <- struct{}{}:
		default:
		}
	}
	return err
}

func (c *client) currentSource() source {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.source
}

// refused reports whether the provider said for certain that it would not do it.
func refused(err error) bool {
	return slices.Contains([]codes.Code{
		codes.InvalidArgument, codes.NotFound, codes.FailedPrecondition, codes.Aborted,
		codes.OutOfRange, codes.PermissionDenied, codes.Unauthenticated, codes.Unimplemented,
	}, status.Code(err))
}

func (c *client) settleDoubts(ctx context.Context) {
	for {
		c.mu.Lock()
		doubts := slices.Clone(c.doubts)
		c.mu.Unlock()
		if len(doubts) == 0 {
			select {
			case <-c.doubted:
				continue
			case <-ctx.Done():
				return
			}
		}
		if !pause.For(ctx, retryInterval) {
			return
		}
		var tries sync.WaitGroup
		for _, w := range doubts {
			tries.Go(func() {
				if c.currentSource().settle(ctx, w) {
					c.update(func() { c.doubts = slices.DeleteFunc(c.doubts, func(other *write) bool { return other == w }) })
				}
			})
		}
		tries.Wait()
	}
}

func (c *client) deleteNodes(ctx context.Context, w *write) error {
	request := &stockpb.NodeGroupDeleteNodesRequest{Id: w.group}
	for _, victim := range w.victims {
		node := &stockpb.ExternalGrpcNode{ProviderID: victim.ProviderID, Name: victim.ProviderID}
		if victim.Node != nil {
			node.Name, node.Labels, node.Annotations = victim.Node.Name, victim.Node.Labels, victim.Node.Annotations
		} else {
			node.Annotations = map[string]string{stockpb.MadeUpAnnotation: cmp.Or(victim.Reason, Unregistered)}
		}
		request.Nodes = append(request.Nodes, node)
	}
	_, err := c.stock.NodeGroupDeleteNodes(ctx, request)
	return err
}
