package report

import (
	"context"
	"reflect"
	"strings"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/cluster-autoscaler/pkg/clusterstate/api"
	"sigs.k8s.io/yaml"

	"github.com/outrigger-autoscaler/outrigger/core/configmap"
	"github.com/outrigger-autoscaler/outrigger/core/plan"
	"github.com/outrigger-autoscaler/outrigger/core/settings"
)

const (
	// heartbeat is how often a status that has not changed is written, to show that the core is alive.
	heartbeat       = time.Minute
	stockTimeFormat = "2006-01-02 15:04:05.999999999 -0700 MST"
)

// status keeps the stock status ConfigMap.
type status struct {
	next      chan *corev1.ConfigMap
	written   api.ClusterAutoscalerStatus
	writtenAt time.Time
	// transitions holds when each condition took its present status.
	transitions map[transition]metav1.Time
}

type transition struct {
	condition string
	status    api.ClusterAutoscalerConditionStatus
}

// update takes a nil plan until there has been one.
func (s *status) update(given *settings.Settings, p *plan.Plan, problems []string) {
	if !given.WriteStatusConfigMap || given.DryRun {
		return
	}
	now := metav1.Now()
	timeless := statusOf(p, problems, metav1.Time{}, func(transition) metav1.Time { return metav1.Time{} })
	if age := now.Sub(s.writtenAt); age < given.ScanInterval/2 || age < heartbeat && reflect.DeepEqual(timeless, s.written) {
		return
	}
	transitions := map[transition]metav1.Time{}
	current := statusOf(p, problems, now, func(t transition) metav1.Time {
		if transitions[t] = s.transitions[t]; transitions[t].Time.IsZero() {
			transitions[t] = now
		}
		return transitions[t]
	})
	current.Time = now.Format(stockTimeFormat)
	text, _ := yaml.Marshal(current) // plain data cannot fail
	select {
	case s.next <- &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: given.Namespace, Name: given.StatusConfigMapName,
			Annotations: map[string]string{"cluster-autoscaler.kubernetes.io/last-updated": current.Time},
		},
		Data: map[string]string{"status": string(text)},
	}:
		s.written, s.writtenAt, s.transitions = timeless, now.Time, transitions
	default: // the last one is still being written
	}
}

func statusOf(p *plan.Plan, problems []string, now metav1.Time, since func(transition) metav1.Time) api.ClusterAutoscalerStatus {
	all := api.ClusterAutoscalerStatus{AutoscalerStatus: api.ClusterAutoscalerRunning, Message: strings.Join(problems[:min(len(problems), 20)], "; ")}
	if p == nil {
		all.AutoscalerStatus = api.ClusterAutoscalerInitializing
		return all
	}
	shrinking := func(name string, counts plan.Counts) api.ScaleDownCondition {
		status := choose(counts.Unneeded > 0, api.ClusterAutoscalerCandidatesPresent, api.ClusterAutoscalerNoCandidates)
		return api.ScaleDownCondition{Status: status, Candidates: counts.Unneeded, LastProbeTime: now, LastTransitionTime: since(transition{name, status})}
	}
	anyGrowing := false
	for _, g := range p.Groups {
		name, counts := p.Names.Of(g.Key), g.Counts
		health := choose(g.Healthy && g.Frozen == "", api.ClusterAutoscalerHealthy, api.ClusterAutoscalerUnhealthy)
		growing := g.Target > counts.Ready+counts.Unready+counts.Leaving+counts.LongUnregistered
		growth := api.NodeGroupScaleUpCondition{Status: choose(growing, api.ClusterAutoscalerInProgress, api.ClusterAutoscalerNoActivity), LastProbeTime: now}
		if g.Backoff != nil {
			growth.Status, growth.BackoffInfo = api.ClusterAutoscalerBackoff, api.BackoffInfo{ErrorCode: g.Backoff.Failure.Code, ErrorMessage: g.Backoff.Failure.Message}
		}
		growth.LastTransitionTime, anyGrowing = since(transition{name, growth.Status}), anyGrowing || growing
		all.NodeGroups = append(all.NodeGroups, api.NodeGroupStatus{Name: name, ScaleUp: growth, ScaleDown: shrinking(name, counts), Health: api.NodeGroupHealthCondition{
			Status: health, NodeCounts: nodeCounts(counts), CloudProviderTarget: g.Target, MinSize: g.Min, MaxSize: g.Max,
			LastProbeTime: now, LastTransitionTime: since(transition{name, health}),
		}})
	}
	health := choose(p.Healthy, api.ClusterAutoscalerHealthy, api.ClusterAutoscalerUnhealthy)
	growth := choose(anyGrowing, api.ClusterAutoscalerInProgress, api.ClusterAutoscalerNoActivity)
	all.ClusterWide = api.ClusterWideStatus{
		Health:    api.ClusterHealthCondition{Status: health, NodeCounts: nodeCounts(p.Counts), LastProbeTime: now, LastTransitionTime: since(transition{"", health})},
		ScaleUp:   api.ClusterScaleUpCondition{Status: growth, LastProbeTime: now, LastTransitionTime: since(transition{"", growth})},
		ScaleDown: shrinking("", p.Counts),
	}
	return all
}

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func nodeCounts(c plan.Counts) api.NodeCount {
	return api.NodeCount{Unregistered: c.Unregistered, LongUnregistered: c.LongUnregistered, Registered: api.RegisteredNodeCount{
		Total: c.Registered(), Ready: c.Ready, NotStarted: c.Starting, BeingDeleted: c.Leaving,
		Unready: api.RegisteredUnreadyNodeCount{Total: c.Unready},
	}}
}

func (s *status) run(ctx context.Context, client kubernetes.Interface, log *zap.Logger) {
	for {
		select {
		case <-ctx.Done():
			return
		case next := <-s.next:
			if err := configmap.Put(ctx, client, next); err != nil && ctx.Err() == nil {
				log.Warn("cannot write the status ConfigMap", zap.Error(err))
			}
		}
	}
}
