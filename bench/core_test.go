//go:build bench

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
)

// coreScene is a real API server whose Nodes are a simulated account's instances. Nothing
// schedules or boots in it, so each contender in turn finds the very same cluster.
type coreScene struct {
	b       *testing.B
	cluster *harness.Cluster
	groups  []awssim.Group
}

// An m5.2xlarge, as its kubelet reports it. Nine pending pods fill one.
const (
	nodeCPU, nodeMemory, nodePods = "7910m", "29317Mi", "58"
	pendingMilliCPU               = 850
)

func newCoreScene(b *testing.B, groups, nodesEach int) *coreScene {
	s := &coreScene{b: b, cluster: harness.StartCluster(b)}
	for i := range groups {
		s.groups = append(s.groups, awssim.Group{
			Name: groupName(i), Max: 500, Desired: nodesEach, InstanceType: "m5.2xlarge", BootTime: time.Hour, Zones: []string{fmt.Sprintf("us-east-1%c", 'a'+i%3)},
			Tags: map[string]string{enabledTag: "true", "k8s.io/cluster-autoscaler/node-template/label/pool": groupName(i)},
		})
	}
	aws := harness.StartAWS(b, s.groups...)
	var creates errgroup.Group
	creates.SetLimit(8)
	for i, group := range s.groups {
		for _, instance := range aws.Instances(group.Name) {
			node := newNode(instance.ID, i, nodeCPU, nodeMemory, nodePods)
			node.Spec.ProviderID = instance.ProviderID()
			creates.Go(func() error {
				_, err := s.cluster.CoreV1().Nodes().Create(b.Context(), node, metav1.CreateOptions{})
				return err
			})
			pod := newPod("running-"+group.Name, 750, 512)
			pod.Spec.NodeName = node.Name
			s.create(&creates, pod, 10)
		}
	}
	require.NoError(b, creates.Wait())
	return s
}

func (s *coreScene) create(creates *errgroup.Group, pod *corev1.Pod, count int) {
	pod.GenerateName = pod.Labels["app"] + "-"
	pods := s.cluster.CoreV1().Pods(pod.Namespace)
	for range count {
		creates.Go(func() error {
			created, err := pods.Create(s.b.Context(), pod.DeepCopy(), metav1.CreateOptions{})
			if err == nil && pod.Spec.NodeName == "" {
				created.Status.Conditions = unschedulable
				_, err = pods.UpdateStatus(s.b.Context(), created, metav1.UpdateOptions{})
			}
			return err
		})
	}
}

// pair is an autoscaler and its provider.
type pair struct {
	aws            harness.AWS
	core, provider *harness.Process
}

func (s *coreScene) contenders() contenders {
	programs := contenders{ours: harness.Binary(s.b, "outrigger-core")}
	if harness.StockBinary(s.b, "STOCK_PROVIDER") != "" {
		programs.stock = harness.StockBinary(s.b, "STOCK_AUTOSCALER")
	}
	return programs
}

// start gives the stock autoscaler the stock provider and its fastest flags, and ours its defaults.
func (s *coreScene) start(b *testing.B, program string, aws harness.AWS) pair {
	aws.SetLatency(awsLatency)
	serve := []string{"--cloud-provider=aws", "--cloud-config=" + harness.ServiceOverrides(b, aws.URL), "--node-group-auto-discovery=asg:tag=" + enabledTag}
	flags := []string{"--cloud-provider=externalgrpc", "--kubeconfig=" + s.cluster.Kubeconfig, "--address=" + harness.FreeAddress(b), "--leader-elect=false"}
	var provider *harness.Provider
	if strings.HasSuffix(program, "outrigger-core") {
		provider = harness.StartProvider(b, harness.Command(b, harness.Binary(b, "outrigger"), append([]string{"serve"}, serve...)...))
	} else {
		provider = harness.StartProvider(b, harness.Command(b, harness.StockBinary(b, "STOCK_PROVIDER"), serve...))
		flags = append(flags, "--salvo-scale-up", "--fastpath-binpacking-enabled")
	}
	flags = append(flags, "--cloud-config="+harness.WriteFile(b, "provider.yaml", "address: "+provider.Address))
	return pair{aws, harness.Start(b, harness.Command(b, program, flags...)), provider.Process}
}

func (s *coreScene) ordered(p pair) (count int) {
	for _, group := range s.groups {
		count += p.aws.Group(group.Name).Desired - group.Desired
	}
	return count
}

func (s *coreScene) waitForOrders(b *testing.B, p pair, want int) {
	require.Eventually(b, func() bool { return s.ordered(p) >= want }, 20*time.Minute, 20*time.Millisecond)
}

func (p pair) cpu(b *testing.B) time.Duration { return cpuTime(b, p.core) + cpuTime(b, p.provider) }

// BenchmarkCore has 2,000 Nodes in 40 groups with 20,000 pods: first at rest, then
// with 6,000 pending pods of 40 workloads, each tied to a group and a quarter one to a Node.
func BenchmarkCore(b *testing.B) {
	const groups, replicas, needed = 40, 150, 10*150 + 30*17
	s := newCoreScene(b, groups, 50)
	compare(b, s.contenders(), 1, func(b *testing.B, program string) []figure {
		p := s.start(b, program, harness.StartAWS(b, s.groups...))
		time.Sleep(40 * time.Second)
		before := p.cpu(b)
		time.Sleep(time.Minute)
		require.Zero(b, s.ordered(p))
		return []figure{milliseconds("2,000 nodes: CPU for an idle minute", p.cpu(b)-before)}
	})

	var creates errgroup.Group
	creates.SetLimit(8)
	for i := range groups {
		pod := newPod(fmt.Sprint("pending-", i), pendingMilliCPU, 1024)
		if pod.Spec.NodeSelector = map[string]string{"pool": groupName(i)}; i%4 == 0 {
			oneToANode(pod)
		}
		s.create(&creates, pod, replicas)
	}
	require.NoError(b, creates.Wait())
	compare(b, s.contenders(), 1, func(b *testing.B, program string) []figure {
		aws := harness.StartAWS(b, s.groups...)
		began := time.Now()
		p := s.start(b, program, aws)
		s.waitForOrders(b, p, needed)
		took, cpu := time.Since(began), p.cpu(b)
		time.Sleep(30 * time.Second) // time to order too many
		memory := peakMemory(b, "  peak memory", p.core)
		memory.value += peakMemory(b, "", p.provider).value
		return []figure{milliseconds("start until all nodes are ordered", took), {"  nodes ordered", float64(s.ordered(p)), "nodes"}, milliseconds("  CPU for that", cpu), memory}
	})
}

// BenchmarkCoreSmall is the wait that one pod has in a cluster of 10 Nodes.
func BenchmarkCoreSmall(b *testing.B) {
	s := newCoreScene(b, 2, 5)
	compare(b, s.contenders(), 3, func(b *testing.B, program string) []figure {
		p := s.start(b, program, harness.StartAWS(b, s.groups...))
		time.Sleep(13 * time.Second)
		var creates errgroup.Group
		s.create(&creates, newPod("pending", pendingMilliCPU, 1024), 1)
		require.NoError(b, creates.Wait())
		began := time.Now()
		s.waitForOrders(b, p, 1)
		took := time.Since(began)
		require.NoError(b, s.cluster.CoreV1().Pods("default").DeleteCollection(b.Context(), metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "app=pending"}))
		return []figure{milliseconds("10 nodes: one pending pod until its order", took)}
	})
}
