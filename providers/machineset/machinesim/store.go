package machinesim

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strconv"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/watch"
)

// The handlers here run under the Sim's lock.

type key struct {
	kind            Kind
	namespace, name string
}

// stored is one version of an object. It never changes.
type stored struct {
	*unstructured.Unstructured
	text json.RawMessage
}

func (s *Sim) save(at key, object *unstructured.Unstructured, change watch.EventType) *http.Response {
	s.version++
	object.SetResourceVersion(strconv.Itoa(s.version))
	saved := &stored{object, encode(object)}
	if s.objects[at] = saved; change == watch.Deleted {
		delete(s.objects, at)
	}
	s.publish(at, change, saved.text)
	return reply(http.StatusOK, saved.text)
}

func (s *Sim) find(c *Call, kind Kind) (key, *stored, *http.Response) {
	at := key{kind, c.Namespace, c.Name}
	if s.objects[at] == nil {
		return at, nil, refuse(apierrors.NewNotFound(c.resource(), c.Name))
	}
	return at, s.objects[at], nil
}

func (s *Sim) get(c *Call, kind Kind) *http.Response {
	_, current, refusal := s.find(c, kind)
	if refusal != nil {
		return refusal
	}
	return reply(http.StatusOK, current.text)
}

func (at key) within(kind Kind, namespace string) bool {
	return at.kind == kind && at.namespace == cmp.Or(namespace, at.namespace)
}

func (s *Sim) selected(kind Kind, namespace string, selector labels.Selector) []json.RawMessage {
	var keys []key
	for at, object := range s.objects {
		if at.within(kind, namespace) && selector.Matches(labels.Set(object.GetLabels())) {
			keys = append(keys, at)
		}
	}
	slices.SortFunc(keys, func(a, b key) int { return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name)) })
	items := make([]json.RawMessage, len(keys))
	for i, at := range keys {
		items[i] = s.objects[at].text
	}
	return items
}

func (s *Sim) list(c *Call, kind Kind) *http.Response {
	selector, err := labels.Parse(c.request.URL.Query().Get("labelSelector"))
	if err != nil {
		return refuse(apierrors.NewBadRequest(err.Error()))
	}
	return reply(http.StatusOK, Fields{
		"apiVersion": kind.apiVersion(), "kind": kind.Kind + "List",
		"metadata": metav1.ListMeta{ResourceVersion: strconv.Itoa(s.version)}, "items": s.selected(kind, c.Namespace, selector),
	})
}

func (s *Sim) create(c *Call, kind Kind) *http.Response {
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(c.Body); err != nil {
		return refuse(apierrors.NewBadRequest(err.Error()))
	}
	at := key{kind, c.Namespace, object.GetName()}
	if s.objects[at] != nil {
		return refuse(apierrors.NewAlreadyExists(c.resource(), at.name))
	}
	object.SetNamespace(c.Namespace)
	object.SetUID(uuid.NewUUID())
	object.SetCreationTimestamp(metav1.Now())
	object.SetGeneration(1)
	delete(object.Object, "status")
	return s.save(at, object, watch.Added)
}

func conflict(c *Call) *http.Response {
	return refuse(apierrors.NewConflict(c.resource(), c.Name, errors.New("the object has been modified; please apply your changes to the latest version and try again")))
}

func (s *Sim) patch(c *Call, kind Kind) *http.Response {
	at, current, refusal := s.find(c, kind)
	if refusal != nil {
		return refusal
	}
	if c.request.Header.Get("Content-Type") != string(types.MergePatchType) {
		return refuse(apierrors.NewBadRequest("only merge patches are simulated"))
	}
	patched := &unstructured.Unstructured{}
	text, err := jsonpatch.MergePatch(current.text, c.Body)
	if err := errors.Join(err, patched.UnmarshalJSON(text)); err != nil {
		return refuse(apierrors.NewBadRequest(err.Error()))
	}
	if patched.GetResourceVersion() != current.GetResourceVersion() {
		return conflict(c)
	}
	// The status subresource changes nothing but the status, and the object itself all but that.
	next, statusFrom := patched, current.Unstructured
	if c.subresource == "status" {
		next, statusFrom = current.DeepCopy(), patched
	}
	if next.Object["status"] = statusFrom.Object["status"]; next.Object["status"] == nil {
		delete(next.Object, "status")
	}
	if !reflect.DeepEqual(next.Object["spec"], current.Object["spec"]) {
		next.SetGeneration(current.GetGeneration() + 1)
	}
	switch {
	case reflect.DeepEqual(next.Object, current.Object):
		return reply(http.StatusOK, current.text)
	case next.GetDeletionTimestamp() != nil && len(next.GetFinalizers()) == 0:
		return s.save(at, next, watch.Deleted)
	}
	return s.save(at, next, watch.Modified)
}

func (s *Sim) delete(c *Call, kind Kind) *http.Response {
	at, current, refusal := s.find(c, kind)
	if refusal != nil {
		return refusal
	}
	var options struct {
		Preconditions struct{ UID, ResourceVersion string }
	}
	if err := json.Unmarshal(c.Body, &options); err != nil {
		return refuse(apierrors.NewBadRequest(err.Error()))
	}
	uid, version := string(current.GetUID()), current.GetResourceVersion()
	switch wanted, next := options.Preconditions, current.DeepCopy(); {
	case cmp.Or(wanted.UID, uid) != uid || cmp.Or(wanted.ResourceVersion, version) != version:
		return conflict(c)
	case len(next.GetFinalizers()) == 0:
		return s.save(at, next, watch.Deleted)
	case next.GetDeletionTimestamp() == nil:
		next.SetDeletionTimestamp(new(metav1.Now()))
		return s.save(at, next, watch.Modified)
	}
	return reply(http.StatusOK, current.text)
}
