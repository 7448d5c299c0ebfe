// Package cluster is the server's optional access to Kubernetes: Nodes, Leases for writes, and the records of fleets.
package cluster

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

const connectTimeout = 30 * time.Second

// Access is what the server may use of a cluster. Any part may be nil.
type Access struct {
	// Config is for a back end that keeps its machines in the cluster.
	Config *rest.Config
	Nodes  *NodeWatch
	Leases *Leases
	// ForFleets asks for the further permissions that a fleet needs. Its result is nil without them.
	ForFleets func(context.Context) (providers.Cluster, error)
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
	config.QPS = -1 // the default of 5 a second would hold writes past their deadline
	access := Access{Config: config}
	api, err := newClients(*config, leaseNamespace)
	if err != nil {
		return Access{}, fmt.Errorf("kubeconfig: %w", err)
	}

	granted := func(ctx context.Context, without string, needs ...need) (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, connectTimeout)
		defer cancel()
		switch lacking, err := api.lacks(ctx, needs); {
		case err != nil:
			return false, fmt.Errorf("reaching the cluster: %w", err)
		case lacking == "":
			return true, nil
		case kubeconfig != "":
			return false, fmt.Errorf("kubeconfig: its user may not %s", lacking)
		default:
			log.Warn("the service account may not " + lacking + ", so " + without)
			return false, nil
		}
	}
	keep := []string{"get", "create", "update"}
	if may, err := granted(ctx, "Nodes are known from the autoscaler's lookups only", need{"", "nodes", "", []string{"list", "watch"}}); err != nil {
		return Access{}, err
	} else if may {
		access.Nodes = NewNodeWatch(api.nodes)
	}
	if may, err := granted(ctx, "only one instance may run at a time", need{"coordination.k8s.io", "leases", leaseNamespace, keep}); err != nil {
		return Access{}, err
	} else if may {
		access.Leases = NewLeases(api.leases, log)
	}
	if access.Nodes != nil {
		access.ForFleets = func(ctx context.Context) (providers.Cluster, error) {
			may, err := granted(ctx, "Nodes are neither named nor deleted", need{"", "nodes", "", []string{"patch", "delete"}}, need{"", "configmaps", leaseNamespace, keep})
			if !may {
				return nil, err
			}
			return ForFleets(access.Nodes, api.nodes, api.configMaps, log), nil
		}
	}
	return access, nil
}

type need struct {
	group, resource, namespace string
	verbs                      []string
}

// lacks describes the first of the verbs that is not granted.
func (c clients) lacks(ctx context.Context, needs []need) (string, error) {
	for _, n := range needs {
		for _, verb := range n.verbs {
			on := &authorizationv1.ResourceAttributes{Group: n.group, Resource: n.resource, Namespace: n.namespace, Verb: verb}
			review, err := c.reviews.Create(ctx, &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: on}}, metav1.CreateOptions{})
			switch {
			case err != nil:
				return "", err
			case review.Status.Allowed:
			case n.namespace == "":
				return verb + " " + n.resource, nil
			default:
				return verb + " " + n.resource + " in namespace " + n.namespace, nil
			}
		}
	}
	return "", nil
}
