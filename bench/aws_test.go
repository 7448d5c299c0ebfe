//go:build bench

package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
)

const (
	groupCount, groupSize = 100, 50
	awsLatency            = 50 * time.Millisecond
	enabledTag            = "k8s.io/cluster-autoscaler/enabled"
)

func groupName(i int) string { return fmt.Sprintf("group-%03d", i) }

func startAccount(b *testing.B, groups, size int) harness.AWS {
	aws := harness.StartAWS(b)
	for i := range groups {
		aws.AddGroup(awssim.Group{
			Name: groupName(i), Max: 2 * size, Desired: size, InstanceType: "m5.large",
			Tags: map[string]string{enabledTag: "true"}, LaunchDelay: time.Second, TerminateTime: time.Minute,
		})
	}
	aws.SetLatency(awsLatency)
	return aws
}

// awsScene is a provider that has just served the templates of a large account.
type awsScene struct {
	b        *testing.B
	aws      harness.AWS
	provider *harness.Provider
	startup  time.Duration
}

// compareOnAWS gives both providers the same flags and their default settings.
func compareOnAWS(b *testing.B, rounds int, measure func(awsScene) []figure) {
	programs := contenders{stock: harness.StockBinary(b, "STOCK_PROVIDER"), ours: harness.Binary(b, "outrigger")}
	compare(b, programs, rounds, func(b *testing.B, program string) []figure {
		s := awsScene{b: b, aws: startAccount(b, groupCount, groupSize)}
		args := []string{"--cloud-provider=aws", "--cloud-config=" + harness.ServiceOverrides(b, s.aws.URL), "--node-group-auto-discovery=asg:tag=" + enabledTag}
		if program == programs.ours {
			args = slices.Insert(args, 0, "serve")
		}
		command := harness.Command(b, program, args...)

		began := time.Now()
		s.provider = harness.StartProvider(b, command)
		s.provider.WaitUntil(5*time.Millisecond, func() error {
			reply, err := s.provider.NodeGroups(b.Context(), &pb.NodeGroupsRequest{})
			if listed := len(reply.GetNodeGroups()); listed != groupCount {
				return fmt.Errorf("%d groups are listed: %w", listed, err)
			}
			return nil
		})
		for i := range groupCount {
			s.template(groupName(i))
		}
		s.startup = time.Since(began)
		return measure(s)
	})
}

func (s awsScene) template(group string) {
	reply, err := s.provider.NodeGroupTemplateNodeInfo(s.b.Context(), &pb.NodeGroupTemplateNodeInfoRequest{Id: group})
	require.NoError(s.b, err)
	require.NotEmpty(s.b, reply.GetNodeBytes())
}

func (s awsScene) nodes(group string) (nodes []*pb.ExternalGrpcNode) {
	for _, i := range s.aws.Instances(group) {
		nodes = append(nodes, &pb.ExternalGrpcNode{Name: i.ID + ".ec2.internal", ProviderID: i.ProviderID()})
	}
	return nodes
}

func (s awsScene) lookUp(node *pb.ExternalGrpcNode, group string) {
	reply, err := s.provider.NodeGroupForNode(s.b.Context(), &pb.NodeGroupForNodeRequest{Node: node})
	require.NoError(s.b, err)
	require.Equal(s.b, group, reply.GetNodeGroup().GetId())
}

func (s awsScene) instances(group string) []*pb.Instance {
	reply, err := s.provider.NodeGroupNodes(s.b.Context(), &pb.NodeGroupNodesRequest{Id: group})
	require.NoError(s.b, err)
	return reply.GetInstances()
}

func (s awsScene) refresh() {
	_, err := s.provider.Refresh(s.b.Context(), &pb.RefreshRequest{})
	require.NoError(s.b, err)
}

func BenchmarkAWSStart(b *testing.B) {
	compareOnAWS(b, 3, func(s awsScene) []figure {
		return []figure{
			milliseconds("start until all templates are served", s.startup),
			{"  AWS calls until then", float64(s.aws.Calls()), "calls"},
		}
	})
}

func BenchmarkAWSDeletes(b *testing.B) {
	const requests, nodesEach = 10, 20
	compareOnAWS(b, 3, func(s awsScene) []figure {
		bystanders := groupName(groupCount - 1)
		bystander := s.nodes(bystanders)[0]
		var deletes errgroup.Group
		began := time.Now()
		for i := range requests {
			request := &pb.NodeGroupDeleteNodesRequest{Id: groupName(i), Nodes: s.nodes(groupName(i))[:nodesEach]}
			deletes.Go(func() error {
				_, err := s.provider.NodeGroupDeleteNodes(s.b.Context(), request)
				return err
			})
		}
		var took, slowestRead time.Duration
		done := make(chan error, 1)
		go func() {
			err := deletes.Wait()
			took = time.Since(began)
			done <- err
		}()
		for ; len(done) == 0; time.Sleep(5 * time.Millisecond) {
			asked := time.Now()
			s.lookUp(bystander, bystanders)
			slowestRead = max(slowestRead, time.Since(asked))
		}
		require.NoError(s.b, <-done)
		require.Len(s.b, s.aws.Terminated(), requests*nodesEach)
		return []figure{milliseconds("10 concurrent deletes of 20 nodes", took), milliseconds("  slowest read during them", slowestRead)}
	})
}

func BenchmarkAWSSoldOut(b *testing.B) {
	compareOnAWS(b, 1, func(s awsScene) []figure {
		group := groupName(0)
		s.aws.Update(group, func(g *awssim.Group) { g.LaunchError = awssim.SoldOut })
		began := time.Now()
		_, err := s.provider.NodeGroupIncreaseSize(s.b.Context(), &pb.NodeGroupIncreaseSizeRequest{Id: group, Delta: 2})
		require.NoError(s.b, err)
		s.provider.WaitUntil(50*time.Millisecond, func() error {
			s.refresh()
			if !slices.ContainsFunc(s.instances(group), func(i *pb.Instance) bool { return i.GetStatus().GetErrorInfo().GetErrorCode() != "" }) {
				return fmt.Errorf("no instance of %s has an error", group)
			}
			return nil
		})
		return []figure{milliseconds("a sold-out group is reported", time.Since(began))}
	})
}

// loop makes the calls of one loop of the stock autoscaler, in series as it does.
func (s awsScene) loop(nodes map[string][]*pb.ExternalGrpcNode) {
	s.refresh()
	groups, err := s.provider.NodeGroups(s.b.Context(), &pb.NodeGroupsRequest{})
	require.NoError(s.b, err)
	for _, group := range groups.GetNodeGroups() {
		id := group.GetId()
		for _, node := range nodes[id] {
			s.lookUp(node, id)
		}
		size, err := s.provider.NodeGroupTargetSize(s.b.Context(), &pb.NodeGroupTargetSizeRequest{Id: id})
		require.NoError(s.b, err)
		require.Len(s.b, s.instances(id), int(size.GetTargetSize()))
		s.template(id)
	}
}

// cost is the mean of several runs, since one is only some dozen ticks of the CPU's clock.
func (s awsScene) cost(name string, work func()) []figure {
	const runs = 5
	began, cpuBefore := time.Now(), cpuTime(s.b, s.provider.Process)
	for range runs {
		work()
	}
	return []figure{milliseconds(name, time.Since(began)/runs), milliseconds("  provider CPU", (cpuTime(s.b, s.provider.Process)-cpuBefore)/runs)}
}

func BenchmarkAWSLoop(b *testing.B) {
	const calls = 2 + groupCount*(groupSize+3)
	compareOnAWS(b, 3, func(s awsScene) []figure {
		nodes := map[string][]*pb.ExternalGrpcNode{}
		for i := range groupCount {
			nodes[groupName(i)] = s.nodes(groupName(i))
		}
		figures := append(s.cost("one loop of 5,302 calls", func() { s.loop(nodes) }), peakMemory(s.b, "  provider peak memory", s.provider.Process))
		return append(figures, s.cost("the floor: as many calls for a constant", func() {
			for range calls {
				_, err := s.provider.GPULabel(s.b.Context(), &pb.GPULabelRequest{})
				require.NoError(s.b, err)
			}
		})...)
	})
}
