package observe_test

import (
	"context"
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/outrigger-autoscaler/outrigger/core/observe"
)

func TestAStoppedClusterIsFreed(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cluster, err := observe.Start(ctx, fake.NewClientset(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web"}}), "", func() {})
	require.NoError(t, err)
	require.Len(t, cluster.Snapshot().Pods, 1)
	cancel()
	cluster.Stop()

	stopped := weak.Make(cluster)
	assert.Eventually(t, func() bool { runtime.GC(); return stopped.Value() == nil }, time.Minute, 10*time.Millisecond)
}
