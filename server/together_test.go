package server_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

// remover takes a while over each removal, and fails those that name a machine with a fault.
type remover struct {
	memory
	faults map[string]error
	calls  [][]string
}

func (r *remover) Remove(_ context.Context, _ string, machines []string) (err error) {
	time.Sleep(200 * time.Millisecond)
	r.change(func() {
		r.calls = append(r.calls, machines)
		if i := slices.IndexFunc(machines, func(id string) bool { return r.faults[id] != nil }); i >= 0 {
			err = r.faults[machines[i]]
			return
		}
		g := &r.groups[0]
		g.Machines = slices.DeleteFunc(slices.Clone(g.Machines), func(m providers.Machine) bool { return slices.Contains(machines, m.ID) })
		g.Target = len(g.Machines)
	})
	return err
}

// In each case the deletes of b, c and d wait while that of a is under way.
func TestDeletesThatWaitTogetherShareOneCall(t *testing.T) {
	const ok, refused, unavailable = codes.OK, codes.FailedPrecondition, codes.Unavailable
	for name, c := range map[string]struct {
		min       int
		faults    map[string]error
		third     string
		impatient bool
		calls     [][]string
		results   [4]codes.Code
	}{
		"all is well":     {third: "c", calls: [][]string{{"a"}, {"b", "c", "d"}}},
		"one is a repeat": {third: "b", min: 1, calls: [][]string{{"a"}, {"b", "d"}}},
		"the minimum":     {third: "c", min: 1, calls: [][]string{{"a"}, {"b", "c"}}, results: [4]codes.Code{3: refused}},
		"one is not ours": {third: "x", calls: [][]string{{"a"}, {"b"}, {"d"}}, results: [4]codes.Code{2: codes.InvalidArgument}},
		"one caller left": {third: "c", impatient: true, calls: [][]string{{"a"}, {"b"}, {"d"}}, results: [4]codes.Code{2: codes.DeadlineExceeded}},
		"the reply is lost": {
			third: "c", faults: map[string]error{"c": providers.ErrUnavailable},
			calls: [][]string{{"a"}, {"b", "c", "d"}}, results: [4]codes.Code{ok, unavailable, unavailable, unavailable},
		},
		"one is refused": {
			third: "c", faults: map[string]error{"d": providers.ErrRefused},
			calls: [][]string{{"a"}, {"b", "c", "d"}, {"b"}, {"c"}, {"d"}}, results: [4]codes.Code{3: refused},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := &remover{memory: memory{groups: []providers.Group{group("g", "a", "b", "c", "d")}}, faults: c.faults}
				r.groups[0].Min = c.min
				s := servertest.Serve(t, groups.Backend{Name: "m", Provider: r})
				var results [4]codes.Code
				var deletes sync.WaitGroup
				for i, id := range []string{"a", "b", c.third, "d"} {
					deletes.Go(func() {
						patience := time.Minute
						if c.impatient && i == 2 {
							patience = 100 * time.Millisecond
						}
						ctx, cancel := context.WithTimeout(t.Context(), patience)
						defer cancel()
						_, err := s.NodeGroupDeleteNodes(ctx, &pb.NodeGroupDeleteNodesRequest{Id: "g", Nodes: []*pb.ExternalGrpcNode{{ProviderID: "mem://" + id}}})
						results[i] = status.Code(err)
					})
					synctest.Wait()
				}
				deletes.Wait()
				assert.Equal(t, c.results, results)
				assert.Equal(t, c.calls, r.calls)
			})
		})
	}
}
