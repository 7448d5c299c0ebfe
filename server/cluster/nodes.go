package cluster

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/outrigger-autoscaler/outrigger/internal/watcherr"
	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server/identity"
)

const syncTimeout = 2 * time.Minute

// NodeSource is the part of the Node client that is used.
type NodeSource = watcherr.Source[*corev1.NodeList]

// NodeWatch is the one watch on Nodes that the server and its back ends share.
type NodeWatch struct {
	informer cache.SharedInformer
	nodes    *identity.Nodes
	log      *zap.Logger
}

// NewNodeWatch makes a watch that has not started.
func NewNodeWatch(source NodeSource) *NodeWatch {
	w := &NodeWatch{}
	w.informer = cache.NewSharedInformer(cache.ToListWatcherWithWatchListSemantics(watcherr.ListWatch(source, "", w.failed), source), &corev1.Node{}, 0)
	return w
}

func (w *NodeWatch) failed(err error) {
	w.nodes.Watch.Failed(err)
	w.log.Warn("cannot watch Nodes", zap.Error(err))
}

// Nodes implements part of providers.Cluster.
func (w *NodeWatch) Nodes() ([]*corev1.Node, error) {
	if !w.informer.HasSynced() || w.nodes.Watch.Err() != nil {
		return nil, providers.Errorf(providers.ErrUnavailable, "the cluster's Nodes cannot be watched")
	}
	var nodes []*corev1.Node
	for _, object := range w.informer.GetStore().List() {
		nodes = append(nodes, asNode(object))
	}
	return nodes, nil
}

// Start feeds nodes from the cluster until ctx ends. It returns once all
// have been seen: before that, every machine would look unregistered.
func (w *NodeWatch) Start(ctx context.Context, nodes *identity.Nodes, log *zap.Logger) error {
	informer := w.informer
	w.nodes, w.log = nodes, log
	registration, handlerErr := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { nodes.Update(nil, asNode(object)) },
		DeleteFunc: func(object any) { nodes.Update(asNode(object), nil) },
		UpdateFunc: func(old, updated any) {
			before, after := asNode(old), asNode(updated)
			if before.UID != after.UID || before.Spec.ProviderID != after.Spec.ProviderID || !equality.Semantic.DeepEqual(before.Status, after.Status) {
				nodes.Update(before, after)
			}
		},
	})
	if err := errors.Join(handlerErr,
		informer.SetTransform(func(object any) (any, error) { return trimmed(asNode(object)), nil }),
		informer.SetWatchErrorHandler(func(_ *cache.Reflector, err error) {
			if ctx.Err() == nil && !watcherr.Routine(err) {
				w.failed(err)
			}
		}),
	); err != nil {
		return err
	}
	go informer.RunWithContext(ctx)

	syncing, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	if !cache.WaitFor(syncing, "", registration.HasSyncedChecker()) && ctx.Err() == nil {
		return errors.New("the cluster's Nodes could not be listed within " + syncTimeout.String())
	}
	return nil
}

func asNode(object any) *corev1.Node {
	if tombstone, missed := object.(cache.DeletedFinalStateUnknown); missed {
		object = tombstone.Obj
	}
	node, _ := object.(*corev1.Node)
	return node
}

// trimmed keeps what is used. Images and managed fields are most of a Node, and heartbeats most of its changes.
func trimmed(node *corev1.Node) *corev1.Node {
	kept := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: node.Name, UID: node.UID, ResourceVersion: node.ResourceVersion, CreationTimestamp: node.CreationTimestamp},
		Spec:       corev1.NodeSpec{ProviderID: node.Spec.ProviderID, Unschedulable: node.Spec.Unschedulable, Taints: node.Spec.Taints},
		Status: corev1.NodeStatus{
			Capacity: node.Status.Capacity, Allocatable: node.Status.Allocatable,
			NodeInfo: corev1.NodeSystemInfo{SystemUUID: node.Status.NodeInfo.SystemUUID},
		},
	}
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			kept.Status.Conditions = []corev1.NodeCondition{{Type: condition.Type, Status: condition.Status}}
		}
	}
	return kept
}
