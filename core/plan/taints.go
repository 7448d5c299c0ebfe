package plan

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/cluster-autoscaler/pkg/utils/taints"
)

// DeletionTaint marks a Node that is being removed.
const DeletionTaint = taints.ToBeDeletedTaint

// HasDeletionTaint reports whether an autoscaler began to remove the Node.
func HasDeletionTaint(n *corev1.Node) bool {
	return slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == DeletionTaint })
}

// IsRemovalTaint is true of ours, and of the soft one that the stock autoscaler leaves on Nodes that it found unneeded.
func IsRemovalTaint(t corev1.Taint) bool {
	return t.Key == DeletionTaint || t.Key == taints.DeletionCandidateTaintKey
}

// isStartupTaint is true of a taint that a Node bears until it can run pods.
func (p *planner) isStartupTaint(t corev1.Taint) bool {
	return t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable || t.Key == corev1.TaintNodeNetworkUnavailable ||
		t.Key == "node.cloudprovider.kubernetes.io/uninitialized" || t.Key == "node.cluster.x-k8s.io/uninitialized" ||
		strings.HasPrefix(t.Key, taints.StartupTaintPrefix) || strings.HasPrefix(t.Key, taints.IgnoreTaintPrefix) ||
		slices.Contains(p.Settings.StartupTaints, t.Key)
}

// isPassing is true of a taint that says nothing of the group's next Node.
func (p *planner) isPassing(t corev1.Taint) bool {
	return p.isStartupTaint(t) || taints.NodeConditionTaints[t.Key] || IsRemovalTaint(t) ||
		strings.HasPrefix(t.Key, taints.StatusTaintPrefix) || slices.Contains(p.Settings.StatusTaints, t.Key)
}
