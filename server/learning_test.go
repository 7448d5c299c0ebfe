package server_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestADeviceIsForgottenOnlyOnceItsPluginHasHadTimeToStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const gpu = corev1.ResourceName("nvidia.com/gpu")
		s, nodes := serveInCluster(t, group("g", "m1", "m2"))
		first, next := liveNode("mem://m1", corev1.ConditionTrue), liveNode("mem://m2", corev1.ConditionTrue)
		first.Status.Capacity[gpu], first.Status.Allocatable[gpu] = resource.MustParse("1"), resource.MustParse("1")
		nodes.Add(first)
		s.Pass(time.Minute)
		nodes.Delete(first)
		next.CreationTimestamp.Time = time.Now()
		nodes.Add(next)
		s.Pass(3 * time.Minute)
		assert.Contains(t, s.Template("g").Status.Allocatable, gpu)
		s.Pass(time.Hour)
		assert.NotContains(t, s.Template("g").Status.Allocatable, gpu)
	})
}
