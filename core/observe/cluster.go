// Package observe follows the cluster, and keeps only what scaling needs of it.
package observe

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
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

	// kinds lives as long as any of its pods. Were it part of this struct, it would keep those pods alive for ever.
	kinds *fit.Kinds

	factory                                               informers.SharedInformerFactory
	nodes, pods, daemonSets, budgets, volumes, priorities cache.SharedIndexInformer
	changes                                               atomic.Uint64
	health                                                watchHealth
}

// Start returns once everything has been listed. It calls urgent when a pod becomes unschedulable.
func Start(ctx context.Context, client kubernetes.Interface, namespace string, urgent func()) (*Cluster, error) {
	c := &Cluster{kinds: &fit.Kinds{}}
	c.factory = informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithTransform(c.trim))
	c.pods = c.factory.InformerFor(&corev1.Pod{}, c.podInformer)
	c.priorities = c.factory.InformerFor(&corev1.ConfigMap{}, func(client kubernetes.Interface, _ time.Duration) cache.SharedIndexInformer {
		return coreinformers.NewFilteredConfigMapInformer(client, namespace, 0, nil, selecting("metadata.name="+PriorityConfigMap))
	})
	core, storage := c.factory.Core().V1(), c.factory.Storage().V1()
	c.nodes, c.volumes = core.Nodes().Informer(), core.PersistentVolumes().Informer()
	c.daemonSets, c.budgets = c.factory.Apps().V1().DaemonSets().Informer(), c.factory.Policy().V1().PodDisruptionBudgets().Informer()
	var err error
	if c.Scheduler, err = fit.NewScheduler(ctx, c.factory); err != nil {
		return nil, err
	}
	for _, informer := range []cache.SharedIndexInformer{
		c.nodes, c.pods, c.daemonSets, c.budgets, c.volumes, c.priorities,
		core.PersistentVolumeClaims().Informer(), storage.StorageClasses().Informer(), storage.CSINodes().Informer(),
	} {
		_, handlerErr := informer.AddEventHandler(c.handler(urgent))
		if err := errors.Join(handlerErr, informer.SetWatchErrorHandlerWithContext(c.health.failed)); err != nil {
			return nil, err
		}
	}
	c.factory.Start(ctx.Done())
	c.factory.WaitForCacheSync(ctx.Done())
	return c, ctx.Err()
}

func selecting(fields string) func(*metav1.ListOptions) {
	return func(options *metav1.ListOptions) { options.FieldSelector = fields }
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
		return a.Kind == b.Kind && a.UID == b.UID && a.Unschedulable == b.Unschedulable && a.Spec.NodeName == b.Spec.NodeName &&
			a.DeletionTimestamp.Equal(b.DeletionTimestamp) && a.Status.Phase == b.Status.Phase && a.Status.NominatedNodeName == b.Status.NominatedNodeName
	case *corev1.Node:
		b, _ := after.(*corev1.Node)
		unversioned := *b
		unversioned.ResourceVersion = a.ResourceVersion
		return reflect.DeepEqual(a, &unversioned)
	case *appsv1.DaemonSet:
		b, _ := after.(*appsv1.DaemonSet)
		return reflect.DeepEqual(a.Spec.Template, b.Spec.Template)
	case *corev1.ConfigMap:
		return a.Name != PriorityConfigMap
	}
	return false
}

// Stop waits for the informers, once the context of Start has ended.
func (c *Cluster) Stop() { c.factory.Shutdown() }

// Changes counts the changes that matter to scaling.
func (c *Cluster) Changes() uint64 { return c.changes.Load() }

// Err is set while news from the cluster may be missing.
func (c *Cluster) Err() error { return c.health.err() }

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
		Pods: list[*fit.Pod](c.pods), Nodes: list[*corev1.Node](c.nodes),
		Budgets: list[*policyv1.PodDisruptionBudget](c.budgets), Volumes: list[*corev1.PersistentVolume](c.volumes),
	}
	slices.SortFunc(s.Nodes, func(a, b *corev1.Node) int { return cmp.Compare(a.Name, b.Name) })
	for _, set := range list[*appsv1.DaemonSet](c.daemonSets) {
		s.Daemons = append(s.Daemons, c.kinds.Pod(daemonPod(set)))
	}
	for _, priorities := range list[*corev1.ConfigMap](c.priorities) {
		if priorities.Name == PriorityConfigMap {
			s.Priorities = priorities.Data["priorities"]
		}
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
