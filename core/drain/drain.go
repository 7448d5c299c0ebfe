package drain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/cluster-autoscaler/pkg/utils/daemonset"
	stock "sigs.k8s.io/cluster-autoscaler/pkg/utils/drain"
	podutil "sigs.k8s.io/cluster-autoscaler/pkg/utils/pod"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
	"github.com/outrigger-autoscaler/outrigger/core/plan"
	"github.com/outrigger-autoscaler/outrigger/internal/pause"
)

const (
	evictionRetry = 5 * time.Second
	pollInterval  = time.Second
	// exitHeadroom is how long after its grace period a pod may take to be gone.
	exitHeadroom = 30 * time.Second

	delayAnnotationPrefix = "delay-deletion.cluster-autoscaler.kubernetes.io/"
)

// Drain marks and empties the Node. If it fails, the caller must Restore it.
func (d Drainer) Drain(ctx context.Context, removal plan.Removal, evicted func(*corev1.Pod)) error {
	node, down := removal.Victim.Node, d.Settings.ScaleDown
	if err := d.mark(ctx, node); err != nil {
		return fmt.Errorf("tainting it: %w", err)
	}
	// A scheduler that has not seen the taint yet may still bind a pod.
	if !pause.For(ctx, down.DelayAfterTaint) {
		return ctx.Err()
	}
	if _, err := d.stillWanted(ctx, removal); err != nil {
		return err
	}
	pods, daemons, err := d.podsOn(ctx, node)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		planned := slices.ContainsFunc(removal.Pods, func(moving *fit.Pod) bool { return moving.UID == pod.UID })
		if pod.DeletionTimestamp == nil && !d.expendable(pod) && (!planned || stock.HasNotSafeToEvictAnnotation(pod)) {
			return fmt.Errorf("pod %s/%s has arrived or changed since the plan", pod.Namespace, pod.Name)
		}
	}

	evictions, evicting := errgroup.WithContext(ctx)
	for _, pod := range pods {
		evictions.Go(func() error { return d.evict(evicting, pod, evicted) })
	}
	if err := evictions.Wait(); err != nil {
		return err
	}
	if err := d.waitUntilEmpty(ctx, removal); err != nil {
		return err
	}
	// Daemons go last, since the other pods may need them in order to stop. They hold nothing up.
	for _, pod := range daemonset.PodsToEvict(daemons, len(pods) == 0 && down.EvictDaemonSetsIfEmpty || len(pods) > 0 && down.EvictDaemonSetsIfOccupied) {
		_ = d.askToLeave(ctx, pod)
	}
	return d.waitOutDelays(ctx, removal)
}

func (d Drainer) expendable(pod *corev1.Pod) bool {
	return helpers.PodPriority(pod) < d.Settings.ExpendablePodsPriorityCutoff
}

// stillWanted reads the Node, and fails if someone has stepped in to keep it.
func (d Drainer) stillWanted(ctx context.Context, removal plan.Removal) (*corev1.Node, error) {
	live, err := d.get(ctx, removal.Victim.Node)
	if err == nil && (!plan.HasDeletionTaint(live) || plan.Disabled(live)) {
		return nil, errors.New("someone has removed its taint or annotated it to be kept")
	}
	return live, err
}

// podsOn asks the API server, since a cache may not have the newest.
func (d Drainer) podsOn(ctx context.Context, node *corev1.Node) (pods, daemons []*corev1.Pod, err error) {
	list, err := d.Client.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + node.Name})
	if err != nil {
		return nil, nil, fmt.Errorf("listing its pods: %w", err)
	}
	for i := range list.Items {
		switch pod := &list.Items[i]; {
		case fit.Finished(pod) || podutil.IsMirrorPod(pod) || stock.IsPodLongTerminating(pod, time.Now()):
		case podutil.IsDaemonSetPod(pod):
			daemons = append(daemons, pod)
		default:
			pods = append(pods, pod)
		}
	}
	return pods, daemons, nil
}

// evict asks again for as long as a disruption budget says no.
func (d Drainer) evict(ctx context.Context, pod *corev1.Pod, evicted func(*corev1.Pod)) error {
	if pod.DeletionTimestamp != nil {
		return nil
	}
	var refusal error
	deadline := time.Now().Add(d.Settings.ScaleDown.MaxPodEvictionTime)
	if err := wait.PollUntilContextCancel(ctx, evictionRetry, true, func(ctx context.Context) (bool, error) {
		refusal = d.askToLeave(ctx, pod)
		return refusal == nil || !time.Now().Before(deadline), nil
	}); err != nil {
		return err
	}
	if refusal != nil {
		return fmt.Errorf("evicting pod %s/%s: %w", pod.Namespace, pod.Name, refusal)
	}
	evicted(pod)
	return nil
}

func (d Drainer) askToLeave(ctx context.Context, pod *corev1.Pod) error {
	grace := ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	options := metav1.NewPreconditionDeleteOptions(string(pod.UID))
	options.GracePeriodSeconds = new(min(grace, int64(d.Settings.ScaleDown.MaxGracefulTermination.Seconds())))
	err := d.Client.CoreV1().Pods(pod.Namespace).EvictV1(ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}, DeleteOptions: options})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func (d Drainer) waitUntilEmpty(ctx context.Context, removal plan.Removal) error {
	last := errors.New("its pods could not be listed")
	if wait.PollUntilContextTimeout(ctx, pollInterval, d.Settings.ScaleDown.MaxGracefulTermination+exitHeadroom, true, func(ctx context.Context) (bool, error) {
		pods, _, err := d.podsOn(ctx, removal.Victim.Node)
		if i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil }); i >= 0 {
			last = fmt.Errorf("pod %s/%s has arrived since the plan", pods[i].Namespace, pods[i].Name)
			return false, last
		}
		if len(pods) > 0 {
			last = fmt.Errorf("pod %s/%s has not stopped", pods[0].Namespace, pods[0].Name)
		}
		return err == nil && len(pods) == 0, nil
	}) != nil {
		return last
	}
	return nil
}

// waitOutDelays gives controllers that have asked for it time to finish with the Node.
func (d Drainer) waitOutDelays(ctx context.Context, removal plan.Removal) error {
	deadline := time.Now().Add(d.Settings.ScaleDown.DeletionDelayTimeout)
	return wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		live, err := d.stillWanted(ctx, removal)
		if err != nil {
			return false, err
		}
		for key := range live.Annotations {
			if strings.HasPrefix(key, delayAnnotationPrefix) && time.Now().Before(deadline) {
				return false, nil
			}
		}
		return true, nil
	})
}
