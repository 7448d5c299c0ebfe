package plan

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/cluster-autoscaler/pkg/core/scaledown/pdb"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
)

func TestFiledBudgetsAllowWhatOneTrackerDoes(t *testing.T) {
	anyNamespace := rapid.SampledFrom([]string{"one", "two"})
	anyLabels := rapid.MapOf(rapid.SampledFrom([]string{"app", "tier"}), rapid.SampledFrom([]string{"", "web", "db"}))
	anyBudget := rapid.Custom(func(t *rapid.T) *policyv1.PodDisruptionBudget {
		return &policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Namespace: anyNamespace.Draw(t, "namespace")},
			Spec: policyv1.PodDisruptionBudgetSpec{Selector: rapid.SampledFrom([]*metav1.LabelSelector{
				{MatchLabels: anyLabels.Draw(t, "selected")}, nil,
				{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "app", Operator: metav1.LabelSelectorOpExists}}},
			}).Draw(t, "selector")},
			Status: policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: rapid.Int32Range(0, 4).Draw(t, "allowed")},
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		all, plain := rapid.SliceOfN(anyBudget, 0, 6).Draw(t, "budgets"), pdb.NewBasicRemainingPdbTracker()
		filed, err := newBudgets(all)
		require.NoError(t, err)
		require.NoError(t, plain.SetPdbs(all))
		for range 3 {
			var objects []*corev1.Pod
			var pods []*fit.Pod
			for range rapid.IntRange(0, 4).Draw(t, "pods") {
				object := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: anyNamespace.Draw(t, "namespace"), Labels: anyLabels.Draw(t, "labels")}}
				objects, pods = append(objects, object), append(pods, fit.NewPod(object))
				require.ElementsMatch(t, plain.MatchingPdbs(object), filed.MatchingPdbs(object))
			}
			wantEach, wantAtOnce, _ := plain.CanRemovePods(objects)
			each, atOnce := filed.allow(pods)
			require.Equal(t, [2]bool{wantEach, wantAtOnce}, [2]bool{each, atOnce})
			plain.RemovePods(objects)
			filed.spend(pods)
		}
	})
}
