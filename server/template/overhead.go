package template

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	pb "github.com/outrigger-autoscaler/outrigger/proto/outrigger/v1"
	"github.com/outrigger-autoscaler/outrigger/providers"
)

const (
	mebibyte    = 1 << 20
	gibibyte    = 1 << 30
	defaultPods = 110 // the kubelet's
)

// compute takes from a nominal shape what the kernel and the kubelet keep.
// The reservations are those of the EKS node images. A template that promises
// too little costs a larger node; one that promises too much buys useless ones.
func compute(shape providers.Shape, declared providers.Declared, arch string) Figures {
	figures := Figures{}
	set := func(name corev1.ResourceName, capacity, allocatable *resource.Quantity) {
		figures[name] = Figure{Capacity: *capacity, Allocatable: *allocatable, Source: pb.Source_SOURCE_COMPUTED, Origin: shape.Key}
	}
	pods := resource.NewQuantity(defaultPods, resource.DecimalSI)
	if nominal, has := shape.Capacity[corev1.ResourcePods]; has {
		pods = &nominal
	}
	set(corev1.ResourcePods, pods, pods)
	if stated, has := declared.Resources[corev1.ResourcePods]; has {
		pods = &stated.Quantity
	}

	for name, nominal := range shape.Capacity {
		switch name {
		case corev1.ResourceCPU:
			millis := nominal.MilliValue()
			set(name, &nominal, resource.NewMilliQuantity(millis-reservedMillicores(millis), resource.DecimalSI))
		case corev1.ResourceMemory:
			visible := visibleMebibytes(nominal.Value()/mebibyte, arch)
			reserved, evictionMargin := 255+11*pods.Value(), int64(100)
			set(name, bytes(visible*mebibyte), bytes((visible-reserved-evictionMargin)*mebibyte))
		case corev1.ResourceEphemeralStorage:
			// Partitions and the file system take about 3%, the eviction margin 10% of the rest.
			formatted := nominal.Value() / mebibyte * 97 / 100
			set(name, bytes(formatted*mebibyte), bytes(formatted*9/10*mebibyte-gibibyte))
		default:
			set(name, &nominal, &nominal)
		}
	}
	for name, allocatable := range shape.Reported.Allocatable {
		if !allocatable.IsZero() {
			figures[name] = Figure{Capacity: shape.Reported.Capacity[name], Allocatable: allocatable, Source: pb.Source_SOURCE_LEARNED, Origin: shape.Reported.Node}
		}
	}
	return figures
}

func bytes(count int64) *resource.Quantity {
	return resource.NewQuantity(max(count, 0), resource.BinarySI)
}

// reservedMillicores is 6% of the first core, 1% of the second, 0.5% of the next two and 0.25% of the rest.
func reservedMillicores(millis int64) int64 {
	within := func(from, to int64) int64 { return max(min(millis, to)-from, 0) }
	return (within(0, 1000)*600 + within(1000, 2000)*100 + within(2000, 4000)*50 + within(4000, millis)*25) / 10000
}

// visibleMebibytes is what firmware and kernel leave: 92.5%, after 64 MiB more on arm64.
func visibleMebibytes(nominal int64, arch string) int64 {
	if arch == "arm64" {
		nominal -= 64
	}
	return nominal * 925 / 1000
}
