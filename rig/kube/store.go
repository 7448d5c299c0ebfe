// Package kube is a Kubernetes cluster in memory: an API with versions and watches, and
// stand-ins for its scheduler, controllers and kubelets. It works inside testing/synctest.
package kube

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Object is a pointer to a Kubernetes type. One that the cluster holds or hands out is never changed.
type Object interface {
	runtime.Object
	metav1.Object
}

// Cluster is safe for concurrent use, but for Step. The zero value is an empty cluster.
type Cluster struct {
	mu      sync.Mutex
	tables  map[string]*table
	version int

	evicting sync.Mutex
	// settled is the version that the controllers last found nothing to do about.
	settled, podsMade int
}

// table is the objects of one resource, and all that has happened to them.
type table struct {
	objects map[string]Object
	sorted  []Object
	history []change
	// news is closed and replaced at each change.
	news chan struct{}
}

// change has no before for a creation, and no after for a deletion.
type change struct {
	version       int
	before, after Object
}

func (c *Cluster) table(resource string) *table {
	if c.tables == nil {
		c.tables = map[string]*table{}
	}
	if c.tables[resource] == nil {
		c.tables[resource] = &table{objects: map[string]Object{}, news: make(chan struct{})}
	}
	return c.tables[resource]
}

func resourceOf(object Object) string {
	plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: reflect.TypeOf(object).Elem().Name()})
	return plural.Resource
}

func clone[T Object](object T) T { return object.DeepCopyObject().(T) }

// write replaces an object, or its absence, by what decide makes of it. A nil result deletes it.
func (c *Cluster) write(resource, namespace, name string, decide func(before Object) (Object, error)) (Object, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t, key := c.table(resource), namespace+"/"+name
	before := t.objects[key]
	after, err := decide(before)
	if err != nil || equality.Semantic.DeepEqual(before, after) {
		return before, err
	}
	c.version++
	if delete(t.objects, key); after != nil {
		after.SetResourceVersion(strconv.Itoa(c.version))
		if t.objects[key] = after; before == nil {
			after.SetUID(types.UID("uid-" + after.GetResourceVersion()))
			if after.GetCreationTimestamp().Time.IsZero() {
				after.SetCreationTimestamp(metav1.Now())
			}
		}
	}
	t.sorted, t.history = nil, append(t.history, change{c.version, before, after})
	close(t.news)
	t.news = make(chan struct{})
	return after, nil
}

func (c *Cluster) list(resource string) (objects []Object, version int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.table(resource)
	if t.sorted == nil {
		for _, key := range slices.Sorted(maps.Keys(t.objects)) {
			t.sorted = append(t.sorted, t.objects[key])
		}
	}
	return t.sorted, c.version
}

func (c *Cluster) get(resource, namespace, name string) (Object, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if object := c.table(resource).objects[namespace+"/"+name]; object != nil {
		return object, nil
	}
	return nil, apierrors.NewNotFound(schema.GroupResource{Resource: resource}, name)
}

// Apply creates the objects, or replaces those of their names.
func (c *Cluster) Apply(objects ...Object) {
	for _, object := range objects {
		_, _ = c.write(resourceOf(object), object.GetNamespace(), object.GetName(), func(before Object) (Object, error) {
			return succeed(before, clone(object)), nil
		})
	}
}

// succeed gives an object the identity of the one that it replaces, if any.
func succeed(before, after Object) Object {
	if before != nil {
		after.SetUID(before.GetUID())
		after.SetResourceVersion(before.GetResourceVersion())
		after.SetCreationTimestamp(before.GetCreationTimestamp())
	}
	return after
}

// Remove deletes an object at once.
func (c *Cluster) Remove(object Object) {
	_, _ = c.write(resourceOf(object), object.GetNamespace(), object.GetName(), func(Object) (Object, error) { return nil, nil })
}

// All lists the objects of a type, by namespace and name.
func All[T Object](c *Cluster) []T {
	objects, _ := c.list(resourceOf(*new(T)))
	typed := make([]T, len(objects))
	for i, object := range objects {
		typed[i] = object.(T)
	}
	return typed
}

// Get is nil for an object that does not exist.
func Get[T Object](c *Cluster, namespace, name string) T {
	object, _ := c.get(resourceOf(*new(T)), namespace, name)
	typed, _ := object.(T)
	return typed
}

// Edit changes the latest version of an object, if it still exists. The function must not use the cluster.
func Edit[T Object](c *Cluster, object T, edit func(T)) {
	_, _ = c.write(resourceOf(object), object.GetNamespace(), object.GetName(), func(before Object) (Object, error) {
		if before == nil {
			return nil, nil
		}
		after := clone(before.(T))
		edit(after)
		return after, nil
	})
}
