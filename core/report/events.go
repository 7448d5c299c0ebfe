package report

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
	"github.com/outrigger-autoscaler/outrigger/core/plan"
)

const (
	maxQueuedEvents = 20_000
	// repeatAfter says again why a pod is pending before the API server drops the last event.
	repeatAfter = 30 * time.Minute
)

// events queues what is to be said. client-go's recorder drops all past the
// first thousand, and one plan may have something to say of many more pods.
type events struct {
	mu sync.Mutex
	// urgent are about Nodes and groups. A pod has one place in the other queue, for the latest news of it.
	urgent  []event
	waiting []types.UID
	ofPod   map[types.UID]event
	queued  chan struct{}

	refused map[types.UID]refusal
}

type event struct {
	about                 corev1.ObjectReference
	kind, reason, message string
}

type refusal struct {
	reason string
	at     time.Time
}

func newEvents() *events {
	return &events{ofPod: map[types.UID]event{}, queued: make(chan struct{}, 1)}
}

func podObject(pod *metav1.ObjectMeta) corev1.ObjectReference {
	return corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}
}

func nodeObject(node *corev1.Node) corev1.ObjectReference {
	return corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID}
}

func (e *events) add(about corev1.ObjectReference, kind, reason, message string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	news := event{about, kind, reason, message}
	switch _, queued := e.ofPod[about.UID]; {
	case queued:
		e.ofPod[about.UID] = news
	case about.Kind == "Pod" && len(e.waiting) < maxQueuedEvents:
		e.ofPod[about.UID], e.waiting = news, append(e.waiting, about.UID)
	case about.Kind != "Pod" && len(e.urgent) < maxQueuedEvents:
		e.urgent = append(e.urgent, news)
	}
	select {
	case e.queued <- struct{}{}:
	default:
	}
}

func (e *events) trigger(pods []*fit.Pod, message string) {
	for _, pod := range pods {
		e.add(podObject(&pod.ObjectMeta), corev1.EventTypeNormal, "TriggeredScaleUp", message)
	}
}

// refuse tells each pod why it stays pending, unless it was told so lately.
func (e *events) refuse(refusals []plan.Refusal) {
	refused := map[types.UID]refusal{}
	for _, r := range refusals {
		message := "pod didn't trigger scale-up: " + r.Reason
		for _, pod := range r.Pods {
			told := e.refused[pod.UID]
			if told.reason != r.Reason || time.Since(told.at) > repeatAfter {
				told = refusal{r.Reason, time.Now()}
				e.add(podObject(&pod.ObjectMeta), corev1.EventTypeNormal, "NotTriggerScaleUp", message)
			}
			refused[pod.UID] = told
		}
	}
	e.refused = refused
}

func (e *events) next() (next event, found bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case len(e.urgent) > 0:
		next, e.urgent = e.urgent[0], e.urgent[1:]
	case len(e.waiting) > 0:
		next, e.waiting = e.ofPod[e.waiting[0]], e.waiting[1:]
		delete(e.ofPod, next.about.UID)
	default:
		return next, false
	}
	return next, true
}

// run writes as fast as the client's rate limit allows.
func (e *events) run(ctx context.Context, client kubernetes.Interface, log *zap.Logger) {
	complaints := rate.Sometimes{Interval: time.Minute}
	for ctx.Err() == nil {
		next, found := e.next()
		if !found {
			select {
			case <-ctx.Done():
			case <-e.queued:
			}
			continue
		}
		now, namespace := metav1.Now(), cmp.Or(next.about.Namespace, metav1.NamespaceDefault)
		if _, err := client.CoreV1().Events(namespace).Create(ctx, &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprintf("%.200s.%x", next.about.Name, rand.Uint64())},
			InvolvedObject: next.about, Type: next.kind, Reason: next.reason, Message: next.message,
			Source: corev1.EventSource{Component: "cluster-autoscaler"}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
		}, metav1.CreateOptions{}); err != nil && ctx.Err() == nil {
			complaints.Do(func() { log.Warn("cannot write events", zap.Error(err)) })
		}
	}
}
