package kube

import (
	"errors"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/kubernetes/scheme"
	api "k8s.io/client-go/testing"
)

// Request is a call to the API.
type Request = api.Action

// ErrReplyLost fails a request that is carried out all the same.
var ErrReplyLost = errors.New("the reply was lost")

// Client makes a client, each of whose requests fails with whatever admit returns for it.
// A watch that is open already falls silent for as long as it would be refused.
func (c *Cluster) Client(admit func(Request) error) *fake.Clientset {
	client := &fake.Clientset{}
	client.AddReactor("*", "*", func(request Request) (bool, runtime.Object, error) {
		if err := admit(request); err != nil {
			if errors.Is(err, ErrReplyLost) {
				_, _ = c.serve(request)
			}
			return true, nil, err
		}
		object, err := c.serve(request)
		if err != nil || object == nil {
			return true, nil, err
		}
		return true, object.DeepCopyObject(), nil
	})
	client.AddWatchReactor("*", func(request Request) (bool, watch.Interface, error) {
		if err := admit(request); err != nil {
			return true, nil, err
		}
		return true, c.watch(request.(api.WatchAction), admit), nil
	})
	return client
}

func (c *Cluster) serve(request Request) (runtime.Object, error) {
	resource, namespace := request.GetResource().GroupResource(), request.GetNamespace()
	switch r := request.(type) {
	case api.GetActionImpl:
		return c.get(resource.Resource, namespace, r.Name)
	case api.ListActionImpl:
		return c.serveList(r)
	case api.CreateActionImpl:
		if eviction, is := r.Object.(*policyv1.Eviction); is {
			return nil, c.evict(eviction)
		}
		after := clone(r.Object.(Object))
		after.SetNamespace(namespace)
		return c.write(resource.Resource, namespace, after.GetName(), func(before Object) (Object, error) {
			if before != nil {
				return nil, apierrors.NewAlreadyExists(resource, after.GetName())
			}
			return after, nil
		})
	case api.UpdateActionImpl:
		after := clone(r.Object.(Object))
		after.SetNamespace(namespace)
		return c.write(resource.Resource, namespace, after.GetName(), func(before Object) (Object, error) {
			if before == nil {
				return nil, apierrors.NewNotFound(resource, after.GetName())
			}
			if version := after.GetResourceVersion(); version != "" && version != before.GetResourceVersion() {
				return nil, apierrors.NewConflict(resource, after.GetName(), errors.New("the object has been modified"))
			}
			return succeed(before, after), nil
		})
	case api.DeleteActionImpl:
		return c.write(resource.Resource, namespace, r.Name, func(before Object) (Object, error) {
			if before == nil {
				return nil, apierrors.NewNotFound(resource, r.Name)
			}
			if only := r.DeleteOptions.Preconditions; only != nil && only.UID != nil && *only.UID != before.GetUID() {
				return nil, apierrors.NewConflict(resource, r.Name, errors.New("the UID differs"))
			}
			return nil, nil
		})
	}
	return nil, apierrors.NewMethodNotSupported(resource, request.GetVerb())
}

func (c *Cluster) serveList(r api.ListActionImpl) (runtime.Object, error) {
	list, err := scheme.Scheme.New(r.Kind.GroupVersion().WithKind(r.Kind.Kind + "List"))
	if err != nil {
		return nil, err
	}
	objects, version := c.list(r.Resource.Resource)
	var items []runtime.Object
	for _, object := range objects {
		if selected(object, r.Namespace, r.ListRestrictions.Fields) {
			items = append(items, object)
		}
	}
	return list, errors.Join(meta.SetList(list, items), meta.NewAccessor().SetResourceVersion(list, strconv.Itoa(version)))
}

func selected(object Object, namespace string, selector fields.Selector) bool {
	if object == nil || namespace != "" && object.GetNamespace() != namespace {
		return false
	}
	known := fields.Set{"metadata.name": object.GetName()}
	if pod, is := object.(*corev1.Pod); is {
		known["spec.nodeName"], known["status.phase"] = pod.Spec.NodeName, string(pod.Status.Phase)
	}
	return selector.Matches(known)
}

// watch reads the history from the version asked for, so a slow watcher misses nothing and holds up nobody.
func (c *Cluster) watch(r api.WatchAction, admit func(Request) error) watch.Interface {
	events, asked := make(chan watch.Event), r.GetWatchRestrictions()
	watcher := watch.NewProxyWatcher(events)
	seen, _ := strconv.Atoi(asked.ResourceVersion)
	go func() {
		for {
			changes, news := c.changesAfter(r.GetResource().Resource, seen)
			for _, change := range changes {
				seen = change.version
				event := watch.Event{Type: watch.Modified}
				switch was, is := selected(change.before, r.GetNamespace(), asked.Fields), selected(change.after, r.GetNamespace(), asked.Fields); {
				case is && was:
					event.Object = clone(change.after)
				case is:
					event.Type, event.Object = watch.Added, clone(change.after)
				case was:
					last := clone(change.before)
					last.SetResourceVersion(strconv.Itoa(seen))
					event.Type, event.Object = watch.Deleted, last
				default:
					continue
				}
				for admit(r) != nil {
					select {
					case <-time.After(time.Second):
					case <-watcher.StopChan():
						return
					}
				}
				select {
				case events <- event:
				case <-watcher.StopChan():
					return
				}
			}
			select {
			case <-news:
			case <-watcher.StopChan():
				return
			}
		}
	}()
	return watcher
}

func (c *Cluster) changesAfter(resource string, version int) ([]change, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.table(resource)
	first, _ := slices.BinarySearchFunc(t.history, version+1, func(old change, version int) int { return old.version - version })
	return t.history[first:], t.news
}
