//go:build bench

package bench

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	outriggerpb "github.com/outrigger-autoscaler/outrigger/proto/outrigger/v1"
)

var anySize = grpc.MaxCallRecvMsgSize(math.MaxInt32)

// BenchmarkGrowth does the same work on each back end at a usual size, and at ten times that.
func BenchmarkGrowth(b *testing.B) {
	for _, kind := range []struct {
		name         string
		start        func(b *testing.B, groups, size int) site
		groups, size [2]int
	}{
		{"AWS", awsSite, [2]int{100, 1000}, [2]int{50, 50}},
		{"AWS-large", awsSite, [2]int{10, 10}, [2]int{500, 5000}},
		{"oVirt", ovirtSite, [2]int{10, 100}, [2]int{50, 50}},
		{"BareMetal", baremetalSite, [2]int{5, 5}, [2]int{10, 100}},
		{"MachineSets", machineSetSite, [2]int{10, 100}, [2]int{50, 50}},
	} {
		var results [2][]figure
		for i, times := range []int{1, 10} {
			groups, size := kind.groups[i], kind.size[i]
			results[i] = medians(b, fmt.Sprintf("%s-x%d", kind.name, times), harness.Binary(b, "outrigger"), 1, func(b *testing.B, _ string) []figure {
				s := &served{b: b, site: kind.start(b, groups, size)}
				return slices.Concat(
					[]figure{{"Groups", float64(groups), ""}, {"Machines in each", float64(size), ""}},
					s.start(groups, size), s.rest(), s.status(), s.reload(), s.write(min(10*times, size)),
					[]figure{peakMemory(b, "Peak memory", s.Process)})
			})
		}
		growth.add(kind.name, results[0], results[1])
	}
}

// served is a site with a server, which one client watches as the core does.
type served struct {
	b *testing.B
	site
	*harness.Provider
	groups []*outriggerpb.Group
}

func (s *served) cpu() time.Duration { return cpuTime(s.b, s.Process) }

func (s *served) start(groups, size int) []figure {
	began := time.Now()
	s.Provider = harness.Serve(s.b, s.flags()...)
	s.WaitUntil(100*time.Millisecond, func() error {
		reply, err := s.Status(s.b.Context(), &outriggerpb.StatusRequest{}, anySize)
		if s.groups = reply.GetGroups(); len(s.groups) != groups || slices.ContainsFunc(s.groups, func(g *outriggerpb.Group) bool { return int(g.GetMaxSize()) != 2*size }) {
			return fmt.Errorf("not all machines are known: %w", err)
		}
		return nil
	})
	return []figure{seconds("Start until all is known", time.Since(began)), seconds("CPU for that", s.cpu()), {"Calls for that", float64(s.calls()), ""}}
}

// rest spans one full listing. Meanwhile `check` runs, which needs no server.
func (s *served) rest() []figure {
	watch, err := s.Watch(s.b.Context(), anySize)
	require.NoError(s.b, err)
	_, err = watch.Recv()
	require.NoError(s.b, err)
	go func() {
		for _, err := watch.Recv(); err == nil; _, err = watch.Recv() {
		}
	}()
	// A fleet first writes down the machines that it has found.
	for cpu, calls := time.Duration(0), 0; s.cpu()-cpu > 20*time.Millisecond || s.calls() > calls; time.Sleep(3 * time.Second) {
		cpu, calls = s.cpu(), s.calls()
	}
	before, over := s.cpu(), time.After(35*time.Second)
	check := commandCPU(s.b, append([]string{"check"}, s.flags()...)...)
	<-over
	return []figure{seconds("CPU for 35 s at rest, with one poll", s.cpu()-before), seconds("CPU for `check`", check)}
}

// status counts the server's CPU too.
func (s *served) status() (figures []figure) {
	for _, format := range []string{"table", "json", "yaml"} {
		before := s.cpu()
		own := commandCPU(s.b, "status", "--address="+s.Address, "-o", format)
		figures = append(figures, seconds("CPU for `status -o "+format+"`", own+s.cpu()-before))
	}
	before := s.cpu()
	watcher := harness.Start(s.b, harness.Command(s.b, harness.Binary(s.b, "outrigger"), "status", "--address="+s.Address, "--watch"))
	defer watcher.Kill()
	time.Sleep(5 * time.Second)
	require.Contains(s.b, watcher.Log(), s.groups[0].GetId())
	return append(figures, seconds("CPU for 5 s of `status --watch`", cpuTime(s.b, watcher)+s.cpu()-before))
}

// reload changes the back end's section, which connects it afresh, and gives every group a schedule.
func (s *served) reload() []figure {
	text, err := os.ReadFile(s.config)
	require.NoError(s.b, err)
	edited := []byte(strings.ReplaceAll(string(text), declared, "labels: {edition: second}") + "groups:\n")
	for _, group := range s.groups {
		edited = fmt.Appendf(edited, "  - {id: %s, schedules: [{min: 1, days: [mon-fri], from: '8:00', to: '8:01', timeZone: Europe/Berlin}]}\n", group.GetId())
	}
	before := s.cpu()
	require.NoError(s.b, os.WriteFile(s.config, edited, 0o600))
	s.WaitUntil(100*time.Millisecond, func() error {
		reply, err := s.NodeGroupTemplateNodeInfo(s.b.Context(), &pb.NodeGroupTemplateNodeInfoRequest{Id: s.groups[0].GetId()})
		if !strings.Contains(string(reply.GetNodeBytes()), "second") {
			return fmt.Errorf("the edit is not in force: %w", err)
		}
		return nil
	})
	return []figure{seconds("CPU for an edit of the config", s.cpu()-before)}
}

func (s *served) write(separate int) []figure {
	atOnce := func(count int, call func(i int) error) time.Duration {
		var calls errgroup.Group
		began := time.Now()
		for i := range count {
			calls.Go(func() error { return call(i) })
		}
		require.NoError(s.b, calls.Wait())
		return time.Since(began)
	}
	increase := func(i int) error {
		_, err := s.NodeGroupIncreaseSize(s.b.Context(), &pb.NodeGroupIncreaseSizeRequest{Id: s.groups[2+i].GetId(), Delta: 1})
		return err
	}
	remove := func(group *outriggerpb.Group, machines ...*outriggerpb.Machine) error {
		request := &pb.NodeGroupDeleteNodesRequest{Id: group.GetId()}
		for _, m := range machines {
			request.Nodes = append(request.Nodes, &pb.ExternalGrpcNode{Name: m.GetNodeName(), ProviderID: m.GetProviderId()})
		}
		_, err := s.NodeGroupDeleteNodes(s.b.Context(), request)
		return err
	}
	before, first, second := s.cpu(), s.groups[0], s.groups[1]
	return []figure{
		seconds("An increase", atOnce(1, increase)),
		seconds("One delete of all but one node of a group", atOnce(1, func(int) error { return remove(first, first.GetMachines()[1:]...) })),
		{"Separate deletes at once in one group", float64(separate - 1), ""},
		seconds("Time for those", atOnce(separate-1, func(i int) error { return remove(second, second.GetMachines()[i]) })),
		seconds("An increase in all other groups at once", atOnce(len(s.groups)-3, func(i int) error { return increase(1 + i) })),
		seconds("CPU for all those writes", s.cpu()-before),
	}
}

// BenchmarkCommands has those whose work has no size.
func BenchmarkCommands(b *testing.B) {
	compare(b, contenders{ours: harness.Binary(b, "outrigger")}, 3, func(b *testing.B, program string) []figure {
		began := time.Now()
		sandbox := harness.StartProvider(b, harness.Command(b, program, "sandbox"))
		sandbox.WaitUntil(5*time.Millisecond, func() error {
			_, err := sandbox.NodeGroups(b.Context(), &pb.NodeGroupsRequest{})
			return err
		})
		return []figure{
			milliseconds("`sandbox`, start until it serves", time.Since(began)), peakMemory(b, "Its memory", sandbox.Process),
			milliseconds("CPU for `schema`", commandCPU(b, "schema")),
		}
	})
}
