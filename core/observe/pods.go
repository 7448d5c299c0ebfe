package observe

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
)

const (
	unfinished = "status.phase!=Succeeded,status.phase!=Failed"
	// podsPerPage is large because each page counts against the client's rate limit.
	podsPerPage = 2500
)

// pagedPods cuts pods down a page at a time. An ordinary informer first
// holds all of them in full, which is several times the core's whole memory.
type pagedPods struct{ typedcorev1.PodInterface }

func (p pagedPods) List(ctx context.Context, asked metav1.ListOptions) (*internalversion.List, error) {
	// Asked for any version but the latest, the API server ignores the limit.
	options := metav1.ListOptions{FieldSelector: asked.FieldSelector, Continue: asked.Continue}
	// Without a limit, the reply is taken to be whole.
	if asked.Limit > 0 {
		options.Limit = podsPerPage
	}
	page, err := p.PodInterface.List(ctx, options)
	if err != nil {
		return nil, err
	}
	trimmed := &internalversion.List{ListMeta: page.ListMeta}
	for i := range page.Items {
		trimmed.Items = append(trimmed.Items, fit.NewPod(&page.Items[i]))
	}
	return trimmed, nil
}
