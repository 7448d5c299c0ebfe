package server_test

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/timestamppb"
	corev1 "k8s.io/api/core/v1"

	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

// Two hours, in each wire generation.
var (
	start, end           = &timestamppb.Timestamp{Seconds: 3600}, &timestamppb.Timestamp{Seconds: 3 * 3600}
	olderStart, olderEnd = &pb.KubeTime{Seconds: 3600}, &pb.KubeTime{Seconds: 3 * 3600}
)

func priced(g providers.Group, perHour providers.Price, cpu, memory string) providers.Group {
	g.Declared = providers.Declared{PricePerHour: &perHour, Resources: map[corev1.ResourceName]providers.Quantity{}}
	for name, amount := range size(cpu, memory) {
		g.Declared.Resources[name] = providers.Quantity{Quantity: amount}
	}
	return g
}

func TestNodePrice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := servertest.Serve(t, backend("m", priced(group("zone-a", "m1"), 0.25, "4", "16Gi"), group("unpriced", "m2")))
		for _, node := range []*pb.ExternalGrpcNode{
			{ProviderID: "mem://m1"},
			{Annotations: s.Template("zone-a").Annotations},
			{Name: "template-node-for-zone-a-8674665223082153551", ProviderID: "mem://gone"},
		} {
			for _, request := range []*pb.PricingNodePriceRequest{{Node: node, StartTimestamp: start, EndTimestamp: end}, {Node: node, StartTime: olderStart, EndTime: olderEnd}} {
				reply, err := s.PricingNodePrice(t.Context(), request)
				require.NoError(t, err)
				assert.InDelta(t, 0.5, reply.GetPrice(), 1e-9, request)
			}
		}
		for code, request := range map[codes.Code]*pb.PricingNodePriceRequest{
			codes.FailedPrecondition: {Node: &pb.ExternalGrpcNode{ProviderID: "mem://m2"}, StartTimestamp: start, EndTimestamp: end},
			codes.NotFound:           {Node: &pb.ExternalGrpcNode{ProviderID: "k3s://n1"}, StartTimestamp: start, EndTimestamp: end},
			codes.InvalidArgument:    {Node: &pb.ExternalGrpcNode{ProviderID: "mem://m1"}, StartTimestamp: end, EndTimestamp: start},
		} {
			_, err := s.PricingNodePrice(t.Context(), request)
			servertest.RequireCode(t, code, err)
		}
	})
}

func TestPodPriceIsItsLargestShareOfTheBestSuitedNode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := servertest.Serve(t, backend("m", priced(group("compute"), 1, "8", "8Gi"), priced(group("memory"), 2, "4", "64Gi")))
		pod := corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: size("1", "6Gi")}}}}}
		encoded, err := pod.Marshal()
		require.NoError(t, err)
		for _, request := range []*pb.PricingPodPriceRequest{{PodBytes: encoded, StartTimestamp: start, EndTimestamp: end}, {Pod: encoded, StartTime: olderStart, EndTime: olderEnd}} {
			reply, err := s.PricingPodPrice(t.Context(), request)
			require.NoError(t, err)
			assert.InDelta(t, 1, reply.GetPrice(), 1e-9, "a quarter of a memory node for two hours")
		}
		_, err = s.PricingPodPrice(t.Context(), &pb.PricingPodPriceRequest{PodBytes: []byte("kind: Pod"), StartTimestamp: start, EndTimestamp: end})
		servertest.RequireCode(t, codes.InvalidArgument, err)
	})
}

func TestPricingIsUnimplementedWithoutPrices(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := servertest.Serve(t, backend("m", group("g")))
		_, err := s.PricingNodePrice(t.Context(), &pb.PricingNodePriceRequest{})
		servertest.RequireCode(t, codes.Unimplemented, err)
		_, err = s.PricingPodPrice(t.Context(), &pb.PricingPodPriceRequest{})
		servertest.RequireCode(t, codes.Unimplemented, err)
	})
}
