// Package cluster is the server's optional access to Kubernetes: Nodes, and Leases for writes.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
)

const connectTimeout = 30 * time.Second

// Access is what the server may use of a cluster. Either part may be nil.
type Access struct {
	Nodes  NodeSource
	Leases *Leases
}

// Connect uses the kubeconfig file or, without one, the pod's service account.
//
// A kubeconfig must grant all that is needed. A service account is mounted
// whether or not anyone meant it for us, so what it does not grant is done without.
func Connect(ctx context.Context, kubeconfig, leaseNamespace string, log *zap.Logger) (Access, error) {
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(&clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}, &clientcmd.ConfigOverrides{})
	config, err := loader.ClientConfig()
	if kubeconfig == "" && clientcmd.IsEmptyConfig(err) {
		return Access{}, nil
	}
	if err != nil {
		return Access{}, fmt.Errorf("kubeconfig: %w", err)
	}
	if leaseNamespace == "" {
		if leaseNamespace, _, err = loader.Namespace(); err != nil {
			return Access{}, fmt.Errorf("kubeconfig: %w", err)
		}
	}
	config.ContentType = runtime.ContentTypeProtobuf
	config.QPS = -1 // the default of 5 a second would hold writes past their deadline
	reviews, reviewsErr := authorizationclient.NewForConfig(config)
	core, coreErr := coreclient.NewForConfig(config)
	coordination, coordinationErr := coordinationclient.NewForConfig(config)
	if err := errors.Join(reviewsErr, coreErr, coordinationErr); err != nil {
		return Access{}, fmt.Errorf("kubeconfig: %w", err)
	}

	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	var access Access
	for _, need := range []struct {
		on      authorizationv1.ResourceAttributes
		verbs   []string
		use     func()
		without string
	}{{
		authorizationv1.ResourceAttributes{Resource: "nodes"}, []string{"list", "watch"},
		func() { access.Nodes = core.Nodes() }, "Nodes are known from the autoscaler's lookups only",
	}, {
		authorizationv1.ResourceAttributes{Group: "coordination.k8s.io", Resource: "leases", Namespace: leaseNamespace}, []string{"get", "create", "update"},
		func() { access.Leases = NewLeases(coordination.Leases(leaseNamespace), log) }, "only one instance may run at a time",
	}} {
		lacking, err := lacks(ctx, reviews.SelfSubjectAccessReviews(), need.on, need.verbs)
		switch {
		case err != nil:
			return Access{}, fmt.Errorf("reaching the cluster: %w", err)
		case lacking == "":
			need.use()
		case kubeconfig != "":
			return Access{}, fmt.Errorf("kubeconfig: its user may not %s", lacking)
		default:
			log.Warn("the service account may not " + lacking + ", so " + need.without)
		}
	}
	return access, nil
}

// lacks describes the first of the verbs that is not granted.
func lacks(ctx context.Context, reviews authorizationclient.SelfSubjectAccessReviewInterface, on authorizationv1.ResourceAttributes, verbs []string) (string, error) {
	for _, on.Verb = range verbs {
		question := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &on}}
		review, err := reviews.Create(ctx, question, metav1.CreateOptions{})
		switch {
		case err != nil:
			return "", err
		case review.Status.Allowed:
		case on.Namespace == "":
			return on.Verb + " " + on.Resource, nil
		default:
			return on.Verb + " " + on.Resource + " in namespace " + on.Namespace, nil
		}
	}
	return "", nil
}
