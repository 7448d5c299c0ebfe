package identity_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/outrigger-autoscaler/outrigger/server/identity"

	"github.com/outrigger-autoscaler/outrigger/internal/providerid"
)

func TestUpdateLeavesOnlyTheNewerNode(t *testing.T) {
	node := func(uid types.UID, created int64, providerID string) *corev1.Node {
		return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "i-1", UID: uid, CreationTimestamp: metav1.Unix(created, 0)}, Spec: corev1.NodeSpec{ProviderID: providerID}}
	}
	for name, change := range map[string][2]*corev1.Node{
		"its status changes":          {node("a", 1, "aws:///z/i-1"), node("a", 1, "aws:///z/i-1")},
		"it registers again":          {node("a", 1, "aws:///z/i-1"), node("b", 2, "aws:///z/i-1")},
		"it returns spelled anew":     {node("a", 1, "aws:///z/i-1"), node("b", 2, "aws:////i-1")},
		"it gets its name as bare id": {node("a", 1, ""), node("a", 1, "i-1")},
	} {
		t.Run(name, func(t *testing.T) {
			before, after, machine := change[0], change[1], providerid.Parse("aws:///z/i-1")
			var nodes identity.Nodes
			nodes.Follow()
			nodes.Update(nil, before)
			nodes.Update(before, after)
			require.NotNil(t, nodes.Of(machine))
			assert.Same(t, after, nodes.Of(machine).Object)
			assert.Equal(t, after.Spec.ProviderID, nodes.Of(machine).ProviderID)

			nodes.Update(after, nil)
			assert.Nil(t, nodes.Of(machine))
		})
	}
}
