// Package observe follows the cluster, and keeps only what scaling needs of it.
package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
	"github.com/outrigger-autoscaler/outrigger/internal/watcherr"
)

// PriorityConfigMap is the stock priority expander's.
const PriorityConfigMap = "cluster-autoscaler-priority-expander"

// Snapshot is the cluster at one moment. Nothing in it may be changed.
type Snapshot struct {
	// Nodes are by name.
	Nodes []*corev1.Node
	Pods  []*fit.Pod
	// Daemons are a pod of each DaemonSet, on no Node.
	Daemons []*fit.Pod
	Budgets []*policyv1.PodDisruptionBudget
	Volumes []*corev1.PersistentVolume
	// Priorities is the text of the priority expander's ConfigMap.
	Priorities string
}

// Cluster is a set of informers.
type Cluster struct {
	Scheduler *fit.Scheduler

	client kubernetes.Interface
	// running is the context of Start, for a list that must outlast whoever asked for it first.
	running      context.Context
	volumeChecks singleflight.Group

	factory                                               informers.SharedInformerFactory
	nodes, pods, daemonSets, budgets, volumes, priorities cache.SharedIndexInformer
	changes                                               atomic.Uint64
	health                                                watcherr.Health
}

// Start returns once everything has been listed. It calls urgent when a pod becomes unschedulable.
func Start(ctx context.Context, client kubernetes.Interface, namespace string, urgent func()) (*Cluster, error) {
	c := &Cluster{client: client, running: ctx}
	c.factory = informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithTransform(trim))
	const all = metav1.NamespaceAll
	core, storage := client.CoreV1(), client.StorageV1()
	c.pods = follow(c, &corev1.Pod{}, pagedPods{core.Pods(all)}, unfinished)
	c.priorities = follow(c, &corev1.ConfigMap{}, core.ConfigMaps(namespace), "metadata.name="+PriorityConfigMap)
	c.nodes = follow(c, &corev1.Node{}, core.Nodes(), "")
	c.volumes = follow(c, &corev1.PersistentVolume{}, core.PersistentVolumes(), "")
	c.daemonSets = follow(c, &appsv1.DaemonSet{}, client.AppsV1().DaemonSets(all), "")
	c.budgets = follow(c, &policyv1.PodDisruptionBudget{}, client.PolicyV1().PodDisruptionBudgets(all), "")
	for _, informer := range []cache.SharedIndexInformer{
		c.nodes, c.pods, c.daemonSets, c.budgets, c.volumes, c.priorities,
		follow(c, &corev1.PersistentVolumeClaim{}, core.PersistentVolumeClaims(all), ""),
		follow(c, &storagev1.StorageClass{}, storage.StorageClasses(), ""),
		follow(c, &storagev1.CSINode{}, storage.CSINodes(), ""),
	} {
		_, handlerErr := informer.AddEventHandler(c.handler(urgent))
		if err := errors.Join(handlerErr, informer.SetWatchErrorHandlerWithContext(c.watchFailed)); err != nil {
			return nil, err
		}
	}
	// The plugins come last, so that they share these informers and make none of their own for the same objects.
	var err error
	if c.Scheduler, err = fit.NewScheduler(ctx, c.factory); err != nil {
		return nil, err
	}
	c.factory.Start(ctx.Done())
	c.factory.WaitForCacheSync(ctx.Done())
	return c, ctx.Err()
}

func follow[List runtime.Object](c *Cluster, example runtime.Object, source watcherr.Source[List], fields string) cache.SharedIndexInformer {
	return c.factory.InformerFor(example, func(client kubernetes.Interface, _ time.Duration) cache.SharedIndexInformer {
		feed := cache.ToListWatcherWithWatchListSemantics(watcherr.ListWatch(source, fields, c.health.Failed), client)
		return cache.NewSharedIndexInformer(feed, example, 0, cache.Indexers{})
	})
}

func (c *Cluster) watchFailed(ctx context.Context, reflector *cache.Reflector, err error) {
	if ctx.Err() == nil && !watcherr.Routine(err) {
		c.health.Failed(err)
		cache.DefaultWatchErrorHandler(ctx, reflector, err)
	}
}

func (c *Cluster) handler(urgent func()) cache.ResourceEventHandler {
	changed := func(before, after any) {
		if before != nil && after != nil && same(before, after) {
			return
		}
		c.changes.Add(1)
		if pod, is := after.(*fit.Pod); is && pod.Unschedulable {
			urgent()
		}
	}
	return cache.ResourceEventHandlerFuncs{
		AddFunc: func(object any) { changed(nil, object) }, UpdateFunc: changed, DeleteFunc: func(object any) { changed(object, nil) },
	}
}

// same is true of a heartbeat or a container's restart, which are most of what a cluster at rest sends.
func same(before, after any) bool {
	switch a := before.(type) {
	case *fit.Pod:
		b, _ := after.(*fit.Pod)
		return a.Kind == b.Kind && a.UID == b.UID && a.Unschedulable == b.Unschedulable && a.NodeName == b.NodeName &&
			a.DeletionTimestamp.Equal(b.DeletionTimestamp) && a.Finished == b.Finished && a.NominatedNodeName == b.NominatedNodeName
	case *corev1.Node:
		b, _ := after.(*corev1.Node)
		unversioned := *b
		unversioned.ResourceVersion = a.ResourceVersion
		return reflect.DeepEqual(a, &unversioned)
	}
	return false
}

// Stop waits for the informers, once the context of Start has ended.
func (c *Cluster) Stop() { c.factory.Shutdown() }

// Changes counts the changes that matter to scaling.
func (c *Cluster) Changes() uint64 { return c.changes.Load() }

// Err is set while news from the cluster may be missing.
func (c *Cluster) Err() error {
	if err := c.health.Err(); err != nil {
		return fmt.Errorf("the cluster cannot be watched: %w", err)
	}
	return nil
}

// Node is what has been heard of one, or nil.
func (c *Cluster) Node(name string) *corev1.Node {
	object, _, _ := c.nodes.GetStore().GetByKey(name) // a store in memory cannot fail
	node, _ := object.(*corev1.Node)
	return node
}

// Snapshot copies the informers' contents.
func (c *Cluster) Snapshot() Snapshot {
	// Pods come first, so that none is on a Node that is too new to be seen.
	s := Snapshot{
		Pods: list[*fit.Pod](c.pods), Nodes: list[*corev1.Node](c.nodes), Daemons: list[*fit.Pod](c.daemonSets),
		Budgets: list[*policyv1.PodDisruptionBudget](c.budgets), Volumes: list[*corev1.PersistentVolume](c.volumes),
	}
	slices.SortFunc(s.Nodes, func(a, b *corev1.Node) int { return cmp.Compare(a.Name, b.Name) })
	for _, priorities := range list[*corev1.ConfigMap](c.priorities) {
		s.Priorities = priorities.Data["priorities"]
	}
	return s
}

func list[T any](informer cache.SharedIndexInformer) []T {
	objects := informer.GetStore().List()
	typed := make([]T, len(objects))
	for i, object := range objects {
		typed[i], _ = object.(T)
	}
	return typed
}
