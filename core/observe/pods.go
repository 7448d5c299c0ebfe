package observe

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/outrigger-autoscaler/outrigger/internal/watcherr"
)

const (
	unfinished = "status.phase!=Succeeded,status.phase!=Failed"
	// podsPerPage is large because each page counts against the client's rate limit.
	podsPerPage = 2500
)

// podInformer cuts pods down a page at a time. An ordinary informer first
// holds all of them in full, which is several times the core's whole memory.
func (c *Cluster) podInformer(client kubernetes.Interface, _ time.Duration) cache.SharedIndexInformer {
	pods := client.CoreV1().Pods(metav1.NamespaceAll)
	return cache.NewSharedIndexInformer(cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, asked metav1.ListOptions) (runtime.Object, error) {
			// Asked for any version but the latest, the API server ignores the limit.
			options := metav1.ListOptions{FieldSelector: unfinished, Continue: asked.Continue}
			// Without a limit, the reply is taken to be whole.
			if asked.Limit > 0 {
				options.Limit = podsPerPage
			}
			page, err := pods.List(ctx, options)
			if err != nil {
				return nil, err
			}
			trimmed := &internalversion.List{ListMeta: page.ListMeta}
			for i := range page.Items {
				trimmed.Items = append(trimmed.Items, c.kinds.Pod(&page.Items[i]))
			}
			return trimmed, nil
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.FieldSelector = unfinished
			stream, err := pods.Watch(ctx, options)
			if watcherr.Unreported(err) {
				c.health.last.Store(&watchFailure{err, time.Now()})
			}
			return stream, err
		},
	}, client), &corev1.Pod{}, 0, nil)
}
