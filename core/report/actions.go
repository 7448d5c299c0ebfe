package report

import (
	"fmt"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/core/plan"
	"github.com/outrigger-autoscaler/outrigger/core/remote"
)

// Ordered reports a group that was grown.
func (r *Reporter) Ordered(order plan.Order) {
	name := r.names.Of(order.Group)
	r.log.Info("grew a group", zap.String("group", name), zap.Int("from", order.From), zap.Int("to", order.To), zap.Int("pods", len(order.Pods)))
	r.metrics.scaledUp.Add(float64(order.To - order.From))
	r.metrics.activity.WithLabelValues("scaleUp").SetToCurrentTime()
	r.events.add(r.statusObject(), corev1.EventTypeNormal, "ScaledUpGroup", fmt.Sprintf("Scale-up: group %s size set to %d instead of %d (max: %d)", name, order.To, order.From, order.Max))
	r.events.trigger(order.Pods, fmt.Sprintf("pod triggered scale-up: [{%s %d->%d (max: %d)}]", name, order.From, order.To, order.Max))
}

// BackedOff reports a group that failed to grow.
func (r *Reporter) BackedOff(backoff plan.Backoff) {
	name, failure := r.names.Of(backoff.Group), backoff.Failure
	r.log.Warn("backing a group off", zap.String("group", name), zap.String("code", failure.Code), zap.String("reason", failure.Message), zap.Time("until", backoff.Until))
	r.metrics.failedScaleUps.WithLabelValues(failureReason(failure)).Inc()
	if !r.settings.DryRun {
		r.events.add(r.statusObject(), corev1.EventTypeWarning, "ScaleUpFailed", fmt.Sprintf("Failed adding nodes to group %s: %s: %.800s", name, failure.Code, failure.Message))
	}
}

func failureReason(failure remote.Failure) string {
	if failure.Code == plan.TimeoutCode {
		return "timeout"
	}
	return "cloudProviderError"
}

// CleanedUp reports machines that were given up.
func (r *Reporter) CleanedUp(cleanup plan.Cleanup, err error) {
	name := r.names.Of(cleanup.Group)
	fields := []zap.Field{zap.String("group", name), zap.Int("machines", cleanup.From-cleanup.To), zap.Error(err)}
	if err != nil {
		r.log.Warn("cannot give up machines that never joined", fields...)
		return
	}
	r.log.Info("gave up machines that never joined", fields...)
	r.metrics.unregisteredRemoved.Add(float64(len(cleanup.Victims)))
	r.events.add(r.statusObject(), corev1.EventTypeNormal, "DeleteUnregistered", fmt.Sprintf("Removed %d machines of group %s that never joined", cleanup.From-cleanup.To, name))
}

// Removing reports the start of a drain.
func (r *Reporter) Removing(removal plan.Removal) {
	r.log.Info("draining a Node", zap.String("node", removal.Victim.Node.Name), zap.String("group", r.names.Of(removal.Group)), zap.Int("pods", len(removal.Pods)))
	r.events.add(nodeObject(removal.Victim.Node), corev1.EventTypeNormal, "ScaleDown", fmt.Sprintf("marked the node as toBeDeleted/unschedulable; pods to move: %d", len(removal.Pods)))
}

// Evicted reports a pod that was moved. Any goroutine may call it.
func (r *Reporter) Evicted(pod *corev1.Pod) {
	r.metrics.evicted.WithLabelValues("succeeded").Inc()
	r.events.add(podObject(&pod.ObjectMeta), corev1.EventTypeNormal, "ScaleDown", "deleting pod for node scale down")
}

// Removed reports the end of a removal.
func (r *Reporter) Removed(removal plan.Removal, err error) {
	node := removal.Victim.Node
	fields := []zap.Field{zap.String("node", node.Name), zap.String("group", r.names.Of(removal.Group)), zap.Error(err)}
	if err != nil {
		r.log.Warn("cannot remove a Node", fields...)
		r.events.add(nodeObject(node), corev1.EventTypeWarning, "ScaleDownFailed", fmt.Sprintf("failed to remove the node: %.900v", err))
		return
	}
	reason := "underutilized"
	if removal.Unready {
		reason = "unready"
	} else if len(removal.Pods) == 0 {
		reason = "empty"
	}
	r.log.Info("removed a Node", fields...)
	r.metrics.scaledDown.WithLabelValues(reason).Inc()
	r.metrics.activity.WithLabelValues("scaleDown").SetToCurrentTime()
	r.events.add(r.statusObject(), corev1.EventTypeNormal, "ScaleDown", fmt.Sprintf("Scale-down: %s node %s removed", reason, node.Name))
}

// Restored reports a Node whose removal was called off.
func (r *Reporter) Restored(node *corev1.Node, err error) {
	if err != nil {
		r.log.Warn("cannot lift the taint of a removal that was cut short", zap.String("node", node.Name), zap.Error(err))
		return
	}
	r.log.Info("lifted the taint of a removal that was cut short", zap.String("node", node.Name))
	r.events.add(nodeObject(node), corev1.EventTypeNormal, "ClusterAutoscalerCleanup", "marking the node as schedulable")
}

func (r *Reporter) statusObject() corev1.ObjectReference {
	return corev1.ObjectReference{APIVersion: "v1", Kind: "ConfigMap", Namespace: r.settings.Namespace, Name: r.settings.StatusConfigMapName}
}
