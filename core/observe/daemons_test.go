package observe_test

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/outrigger-autoscaler/outrigger/core/observe"
)

func TestADaemonsPodIsMadeOnceForEachEdit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		set := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "agent", ResourceVersion: "1"}}
		client := fake.NewSimpleClientset(set)
		cluster, err := observe.Start(t.Context(), client, "", func() {})
		require.NoError(t, err)
		t.Cleanup(cluster.Stop)
		synctest.Wait()
		assert.Same(t, cluster.Snapshot().Daemons[0], cluster.Snapshot().Daemons[0])

		changes := cluster.Changes()
		update := func(version string) {
			set.ResourceVersion = version
			_, err := client.AppsV1().DaemonSets(set.Namespace).Update(t.Context(), set, metav1.UpdateOptions{})
			require.NoError(t, err)
			synctest.Wait()
		}
		set.Status.NumberReady++
		update("2")
		assert.Equal(t, changes, cluster.Changes())

		set.Spec.Template.Spec.NodeSelector = map[string]string{"pool": "web"}
		update("3")
		assert.Equal(t, changes+1, cluster.Changes())
		assert.Equal(t, "web", cluster.Snapshot().Daemons[0].Object().Spec.NodeSelector["pool"])
	})
}
