// Package drain empties a Node through the API, and undoes that.
package drain

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"

	"github.com/outrigger-autoscaler/outrigger/core/plan"
	"github.com/outrigger-autoscaler/outrigger/core/settings"
)

// cordonAnnotation says whether the cordon is part of our mark, so that any
// later process lifts that one and no other. This is a stored format.
const cordonAnnotation = "outrigger/cordoned-v1"

// Drainer works on Nodes under one set of settings.
type Drainer struct {
	Client   kubernetes.Interface
	Settings *settings.Settings
}

var errReplaced = errors.New("the Node has been replaced by another of its name")

// mark keeps new pods off the Node.
func (d Drainer) mark(ctx context.Context, node *corev1.Node) error {
	return d.update(ctx, node, func(live *corev1.Node) error {
		if plan.HasDeletionTaint(live) {
			return errors.New("something else is removing the Node")
		}
		live.Spec.Taints = append(live.Spec.Taints, corev1.Taint{Key: plan.DeletionTaint, Value: strconv.FormatInt(time.Now().Unix(), 10), Effect: corev1.TaintEffectNoSchedule})
		cordon := d.Settings.ScaleDown.Cordon && !live.Spec.Unschedulable
		live.Spec.Unschedulable = live.Spec.Unschedulable || cordon
		metav1.SetMetaDataAnnotation(&live.ObjectMeta, cordonAnnotation, strconv.FormatBool(cordon))
		return nil
	})
}

// Restore lets the Node take pods again.
func (d Drainer) Restore(ctx context.Context, node *corev1.Node) error {
	err := d.update(ctx, node, func(live *corev1.Node) error {
		// The stock autoscaler leaves no record of its cordon.
		if ours, recorded := live.Annotations[cordonAnnotation]; ours == "true" || !recorded && d.Settings.ScaleDown.Cordon && plan.HasDeletionTaint(live) {
			live.Spec.Unschedulable = false
		}
		live.Spec.Taints = slices.DeleteFunc(live.Spec.Taints, plan.IsRemovalTaint)
		delete(live.Annotations, cordonAnnotation)
		return nil
	})
	if apierrors.IsNotFound(err) || errors.Is(err, errReplaced) {
		return nil
	}
	return err
}

func (d Drainer) get(ctx context.Context, node *corev1.Node) (*corev1.Node, error) {
	live, err := d.Client.CoreV1().Nodes().Get(ctx, node.Name, metav1.GetOptions{})
	if err == nil && live.UID != node.UID {
		return nil, errReplaced
	}
	return live, err
}

func (d Drainer) update(ctx context.Context, node *corev1.Node, change func(*corev1.Node) error) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		live, err := d.get(ctx, node)
		if err != nil {
			return err
		}
		if err := change(live); err != nil {
			return err
		}
		_, err = d.Client.CoreV1().Nodes().Update(ctx, live, metav1.UpdateOptions{})
		return err
	})
}
