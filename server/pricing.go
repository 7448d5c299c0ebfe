package server

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
	corev1 "k8s.io/api/core/v1"
	podresources "k8s.io/component-helpers/resource"

	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
	"github.com/outrigger-autoscaler/outrigger/server/template"
)

func (c *cloudProvider) PricingNodePrice(_ context.Context, request *pb.PricingNodePriceRequest) (*pb.PricingNodePriceResponse, error) {
	snapshot := c.manager.Snapshot()
	hours, err := pricedHours(snapshot, request)
	if err != nil {
		return nil, err
	}
	if request.GetNode() == nil {
		return nil, errNoNode
	}
	view := groupOfTemplate(snapshot, request.GetNode())
	if view == nil {
		return nil, providers.Errorf(providers.ErrNotFound, "node %.300q is in no group", request.GetNode().GetName())
	}
	if !hasPrice(view) {
		return nil, providers.Errorf(providers.ErrRefused, "group %q has no price", view.NodeGroup.GetId())
	}
	return &pb.PricingNodePriceResponse{Price: float64(*view.Declared.PricePerHour) * hours}, nil
}

// groupOfTemplate places what the autoscaler prices: a copy of our template,
// or of a live Node whose machine may be gone by now, renamed template-node-for-GROUP-NUMBER.
func groupOfTemplate(snapshot *groups.Snapshot, node *pb.ExternalGrpcNode) *groups.View {
	if view := snapshot.Owner(node.GetProviderID()); view != nil {
		return view
	}
	id, annotated := node.GetAnnotations()[template.GroupAnnotation]
	if name, isTemplate := strings.CutPrefix(node.GetName(), pb.TemplateNamePrefix); isTemplate && !annotated {
		id = name[:max(strings.LastIndexByte(name, '-'), 0)]
	}
	view, _ := snapshot.Group(id)
	return view
}

// PricingPodPrice is what the pod would cost on perfectly packed nodes of the
// group that suits it best: the node's price times the largest share it takes of any resource.
func (c *cloudProvider) PricingPodPrice(_ context.Context, request *pb.PricingPodPriceRequest) (*pb.PricingPodPriceResponse, error) {
	snapshot := c.manager.Snapshot()
	hours, err := pricedHours(snapshot, request)
	if err != nil {
		return nil, err
	}
	encoded := request.GetPodBytes()
	if len(encoded) == 0 {
		encoded = request.GetPod()
	}
	var pod corev1.Pod
	if len(encoded) == 0 || pod.Unmarshal(encoded) != nil {
		return nil, providers.Errorf(providers.ErrInvalid, "pod_bytes: a Pod in Kubernetes' protobuf form is required")
	}
	requests := podresources.PodRequests(&pod, podresources.PodResourcesOptions{})
	cheapest := math.Inf(1)
	for _, view := range snapshot.Views {
		if !hasPrice(view) || !view.Template.Sized() {
			continue
		}
		share := 0.0
		for name, requested := range requests {
			// A resource that the template lacks has no known price; whether the pod fits is not asked here.
			if allocatable := view.Template.Node.Status.Allocatable[name]; !allocatable.IsZero() {
				share = max(share, requested.AsApproximateFloat64()/allocatable.AsApproximateFloat64())
			}
		}
		cheapest = min(cheapest, share*float64(*view.Declared.PricePerHour))
	}
	if math.IsInf(cheapest, 1) {
		return nil, providers.Errorf(providers.ErrRefused, "no group has both a price and a known size")
	}
	return &pb.PricingPodPriceResponse{Price: cheapest * hours}, nil
}

func hasPrice(view *groups.View) bool { return view.Declared.PricePerHour != nil }

// period is a price request's time span, in the fields of either generation.
type period interface {
	GetStartTime() *pb.KubeTime
	GetEndTime() *pb.KubeTime
	GetStartTimestamp() *timestamppb.Timestamp
	GetEndTimestamp() *timestamppb.Timestamp
}

func pricedHours(snapshot *groups.Snapshot, request period) (float64, error) {
	if snapshot.Err != nil {
		return 0, snapshot.Err
	}
	if !slices.ContainsFunc(snapshot.Views, hasPrice) {
		return 0, providers.Errorf(providers.ErrUnsupported, "no group has a price")
	}
	start, hasStart := eitherTime(request.GetStartTime(), request.GetStartTimestamp())
	end, hasEnd := eitherTime(request.GetEndTime(), request.GetEndTimestamp())
	if !hasStart || !hasEnd || end.Before(start) {
		return 0, providers.Errorf(providers.ErrInvalid, "startTimestamp, endTimestamp: both are required, in that order")
	}
	return end.Sub(start).Hours(), nil
}

func eitherTime(older *pb.KubeTime, newer *timestamppb.Timestamp) (time.Time, bool) {
	if newer != nil {
		return newer.AsTime(), true
	}
	return time.Unix(older.GetSeconds(), int64(older.GetNanos())), older != nil
}
