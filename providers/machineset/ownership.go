package machineset

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"

	"github.com/outrigger-autoscaler/outrigger/internal/pause"
	"github.com/outrigger-autoscaler/outrigger/providers"
)

const (
	// Cluster API puts these on every Node that it makes.
	nodeClusterKey   = "cluster.x-k8s.io/cluster-name"
	nodeNamespaceKey = "cluster.x-k8s.io/cluster-namespace"

	openShiftClusterLabel = "machine.openshift.io/cluster-api-cluster"
)

// clusterID names a Cluster API cluster. Two namespaces may each have one of the same name.
type clusterID struct{ namespace, name string }

func (c clusterID) String() string { return c.namespace + "/" + c.name }

// ownership tells the workload cluster's sets from the rest. Another cluster's
// Machines have no Node here, so the autoscaler would take them all for failures.
// That a management cluster holds one cluster alone does not show that it is this one.
type ownership struct {
	name        string
	selfManaged bool
	// workload is nil without access to that cluster.
	workload metadata.Interface

	start    sync.Once
	answered chan struct{}

	mu sync.Mutex
	// ofNodes is zero if no Node names a cluster.
	ofNodes clusterID
	err     error
}

// disown marks the pools that are another cluster's, or may be. All is every pool, with bounds or not.
func (o *ownership) disown(ctx context.Context, w *watches, pools, all []*pool) error {
	var ofNodes clusterID
	if slices.ContainsFunc(pools, func(p *pool) bool { return p.api == clusterAPI }) {
		var err error
		if ofNodes, err = o.askNodes(ctx, w); err != nil {
			return err
		}
	}
	namesakes := map[string]bool{}
	for _, p := range all {
		if p.api == clusterAPI && p.set.Spec.ClusterName == o.name {
			namesakes[p.set.Namespace] = true
		}
	}
	for _, p := range pools {
		if p.api == openShift {
			p.err = cmp.Or(o.judgeOpenShift(p.set), p.err)
		} else {
			p.err = cmp.Or(o.judgeClusterAPI(clusterID{p.set.Namespace, p.set.Spec.ClusterName}, ofNodes, len(namesakes)), p.err)
		}
	}
	return nil
}

// judgeOpenShift relies on OpenShift's sets making Nodes for the cluster that they are in.
func (o *ownership) judgeOpenShift(s *set) error {
	name := cmp.Or(s.Labels[openShiftClusterLabel], s.Spec.Template.Metadata.Labels[openShiftClusterLabel])
	if o.selfManaged || name != "" && name == o.name {
		return nil
	}
	return notOffered("it makes Nodes for the management cluster; if that is the one to scale, leave out machineset.kubeconfig or give --cluster-name=%s", cmp.Or(name, "NAME"))
}

func (o *ownership) judgeClusterAPI(cluster, ofNodes clusterID, namesakes int) error {
	known := ofNodes != clusterID{}
	switch {
	case known && cluster != ofNodes:
		return notOffered("it belongs to cluster %s, and the Nodes here to %s", cluster, ofNodes)
	case o.name != "" && cluster.name != o.name:
		return notOffered("it belongs to cluster %s, and --cluster-name is %s", cluster, o.name)
	case known:
		return nil
	case o.name == "":
		return notOffered("it belongs to cluster %s, and no Node shows that this is that cluster; if it is, give --cluster-name=%s", cluster, cluster.name)
	case namesakes > 1:
		return notOffered("%d namespaces have a cluster named %s; give this one's in machineset.namespaces", namesakes, o.name)
	}
	return nil
}

// askNodes answers from memory after its first call. The question is put again only while it is open.
func (o *ownership) askNodes(ctx context.Context, w *watches) (clusterID, error) {
	if o.workload == nil {
		return clusterID{}, nil
	}
	o.start.Do(func() {
		o.answered = make(chan struct{})
		w.running.Go(func() { o.identify(w) })
	})
	select {
	case <-o.answered:
	case <-ctx.Done():
		return clusterID{}, providers.Errorf(providers.ErrUnavailable, "the cluster's Nodes have not been listed yet")
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.ofNodes, o.err
}

func (o *ownership) identify(w *watches) {
	for first, listed := true, false; ; first = false {
		found, err := o.searchNodes(w.ctx)
		listed = listed || err == nil || errors.Is(err, providers.ErrDenied)
		o.mu.Lock()
		if o.ofNodes, o.err = found, err; listed {
			o.err = nil
		}
		o.mu.Unlock()
		if first {
			close(o.answered)
		}
		w.announce()
		wait := lastRetry
		if listed {
			wait = rediscovery
		}
		if found != (clusterID{}) || !pause.For(w.ctx, wait) {
			return
		}
	}
}

func (o *ownership) searchNodes(ctx context.Context) (clusterID, error) {
	for options := (metav1.ListOptions{Limit: 500}); ; {
		page, err := o.workload.Resource(corev1.SchemeGroupVersion.WithResource("nodes")).List(ctx, options)
		if err != nil {
			return clusterID{}, translate(err, "list", "nodes")
		}
		for _, node := range page.Items {
			if found := (clusterID{node.Annotations[nodeNamespaceKey], node.Annotations[nodeClusterKey]}); found.namespace != "" && found.name != "" {
				return found, nil
			}
		}
		if options.Continue = page.Continue; page.Continue == "" {
			return clusterID{}, nil
		}
	}
}
