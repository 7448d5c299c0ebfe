package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/outrigger-autoscaler/outrigger/core/observe"
	"github.com/outrigger-autoscaler/outrigger/core/settings"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal/redfishsim"
	"github.com/outrigger-autoscaler/outrigger/rig"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

const (
	tick                   = 100 * time.Millisecond
	rack, spot, onDemand   = "rack", "aws-spot", "aws-on-demand"
	shop, checkout         = "shop", "checkout"
	checkouts, leastPaying = 2, 1
)

const introduction = `One Outrigger core scales one cluster over two providers: a rack of 3 hosts, through their
BMCs, and AWS. Its priorities are the rack, then spot instances, then on-demand ones.
The core and the providers are real, and talk gRPC. The cluster, the BMCs and AWS are
simulated in this process, and minutes are cut to seconds.
`

func tell(out io.Writer) (err error) {
	r := rig.New(tick, zap.NewNop())
	defer func() { err = errors.Join(err, r.Close()) }()
	if err := build(r); err != nil {
		return err
	}
	n := &narrator{Rig: r, out: out, began: time.Now(), told: map[string]bool{}}
	n.printf(introduction)
	// Three of the shop's pods fill a host or an instance, and leave room for the checkout's.
	shops := func(count int) { r.Apply(kube.Replicas(count, kube.Pod(shop, "2500m", "8Gi"))) }
	settled := func(pods, hosts, instances int) func() bool {
		return func() bool {
			return r.Serving(shop) == pods && len(r.Machines(rack)) == hosts && len(r.Machines(onDemand)) == instances
		}
	}

	shops(3)
	n.chapter("A quiet night: one host is on.", settled(3, 1, 0))
	r.StartCore()
	shops(9)
	n.chapter("Morning: the shop needs 9 pods, and the rack is filled first.", settled(9, 3, 0))
	shops(15)
	n.chapter("A sale: 15 pods. The rack is full, so the cluster bursts to AWS, where spot is sold out.", settled(15, 3, 2))

	r.Apply(kube.Budget(checkout, leastPaying), kube.Replicas(checkouts, kube.Pod(checkout, "100m", "1Gi", func(pod *corev1.Pod) {
		pod.Spec.Containers[0].ReadinessProbe = &corev1.Probe{InitialDelaySeconds: 1}
		pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{
			Weight: 1, Preference: corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelTopologyRegion, Operator: corev1.NodeSelectorOpExists}}},
		}}}}
	})))
	n.chapter(fmt.Sprintf("The checkout starts %d pods on AWS. Its PodDisruptionBudget says that %d must always serve.", checkouts, leastPaying),
		func() bool { return r.Serving(checkout) == checkouts })

	fewest := checkouts
	shops(3)
	n.chapter("Evening: 3 pods. The checkout is moved a pod at a time, and the cluster shrinks back.", func() bool {
		fewest = min(fewest, r.Serving(checkout))
		return settled(3, 1, 0)() && r.Serving(checkout) == checkouts
	})
	lost := 0
	for _, loss := range r.Losses() {
		lost += len(loss.Pods)
	}
	n.printf("\n%d machines were given up, with %d pods still on them. The checkout never had fewer than %d serving.\n", len(r.Losses()), lost, fewest)
	return n.err
}

func build(r *rig.Rig) error {
	var hosts []redfishsim.Host
	for i := range 3 {
		hosts = append(hosts, redfishsim.Host{
			Name: fmt.Sprint("metal-", i+1), Vendor: redfishsim.Supermicro, Threads: 8, MemoryGiB: 32, On: i == 0, BootTime: 2 * time.Second, ShutdownTime: time.Second,
		})
	}
	metal, err := rig.NewRack(baremetal.GroupConfig{Name: rack, Min: 1}, hosts...)
	if err != nil {
		return err
	}
	r.Add("baremetal", metal)
	r.Add("aws", rig.NewAWS(0,
		awssim.Group{Name: spot, Max: 10, InstanceType: "m5.2xlarge", LaunchError: strings.ReplaceAll(awssim.SoldOut, "m5.large", "m5.2xlarge")},
		awssim.Group{Name: onDemand, Max: 10, InstanceType: "m5.2xlarge", BootTime: 2 * time.Second}))
	r.Apply(&corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: observe.PriorityConfigMap},
		Data:       map[string]string{"priorities": "{30: [rack], 20: [spot], 10: [on-demand]}"},
	})
	r.Configure(func(s *settings.Settings) {
		s.ScanInterval, s.Group.UnneededTime, s.ScaleUp.Expanders = time.Second, 3*time.Second, []settings.Expander{settings.Priority}
		s.ScaleDown.DelayAfterAdd, s.ScaleDown.DelayAfterTaint = 3*time.Second, time.Second
	})
	return nil
}
