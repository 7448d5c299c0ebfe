package providers

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Capacity is a Shape's, less any figure that is not above zero.
func Capacity(cores, memoryBytes, diskBytes int64) corev1.ResourceList {
	capacity := corev1.ResourceList{}
	if cores > 0 {
		capacity[corev1.ResourceCPU] = *resource.NewQuantity(cores, resource.DecimalSI)
	}
	if memoryBytes > 0 {
		capacity[corev1.ResourceMemory] = *resource.NewQuantity(memoryBytes, resource.BinarySI)
	}
	if diskBytes > 0 {
		capacity[corev1.ResourceEphemeralStorage] = *resource.NewQuantity(diskBytes, resource.BinarySI)
	}
	return capacity
}

// Sized reports whether a capacity has both CPU and memory, without which no pod can be planned for.
func Sized(capacity corev1.ResourceList) bool {
	return !capacity.Cpu().IsZero() && !capacity.Memory().IsZero()
}
