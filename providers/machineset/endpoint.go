package machineset

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// apiServer makes clients that share one connection.
type apiServer struct {
	config *rest.Config
	http   *http.Client
}

func newAPIServer(config *rest.Config) (*apiServer, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // the default of 5 a second would hold a batch past its deadline
	config.APIPath, config.ContentConfig, config.WarningHandler = "/apis", rest.ContentConfig{}, rest.NoWarnings{}
	client, err := rest.HTTPClientFor(config)
	return &apiServer{config, client}, err
}

func (s *apiServer) client(version schema.GroupVersion, scheme *runtime.Scheme) (*rest.RESTClient, error) {
	metav1.AddToGroupVersion(scheme, version)
	config := rest.CopyConfig(s.config)
	config.GroupVersion, config.NegotiatedSerializer = &version, serializer.NewCodecFactory(scheme).WithoutConversion()
	return rest.RESTClientForConfigAndClient(config, s.http)
}

// endpoint is one kind's resource. Replies are decoded straight into T, which
// has only the fields in use, so a large listing never exists as generic maps.
type endpoint[T any, P object[T]] struct {
	client   *rest.RESTClient
	resource schema.GroupResource
}

// discover finds the kind in the most preferred version that has it. It gives nil if the cluster has none.
func discover[T any, P object[T]](ctx context.Context, server *apiServer, kind schema.GroupKind) (*endpoint[T, P], error) {
	root, err := server.client(metav1.Unversioned, runtime.NewScheme())
	if err != nil {
		return nil, err
	}
	describe := func(path string, into runtime.Object) error {
		if err := root.Get().AbsPath("/apis", path).MaxRetries(0).Do(ctx).Into(into); !apierrors.IsNotFound(err) {
			return translate(err, "discover", path)
		}
		return nil
	}
	var group metav1.APIGroup
	if err := describe(kind.Group, &group); err != nil {
		return nil, err
	}
	for _, version := range group.Versions {
		var served metav1.APIResourceList
		if err := describe(version.GroupVersion, &served); err != nil {
			return nil, err
		}
		i := slices.IndexFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Kind == kind.Kind && !strings.Contains(r.Name, "/") })
		if i < 0 {
			continue
		}
		scheme, found := runtime.NewScheme(), kind.WithVersion(version.Version)
		scheme.AddKnownTypeWithName(found, P(new(T)))
		scheme.AddKnownTypeWithName(found.GroupVersion().WithKind(kind.Kind+"List"), &list[T]{})
		client, err := server.client(found.GroupVersion(), scheme)
		return &endpoint[T, P]{client, schema.GroupResource{Group: kind.Group, Resource: served.APIResources[i].Name}}, err
	}
	return nil, nil
}

// request is sent once. A write repeated by the client could meet its own result and read as a conflict.
func (e *endpoint[T, P]) request(method, namespace string) *rest.Request {
	return e.client.Verb(method).Namespace(namespace).Resource(e.resource.Resource).MaxRetries(0)
}

func (e *endpoint[T, P]) get(ctx context.Context, namespace, name string) (P, error) {
	live := P(new(T))
	return live, translate(e.request(http.MethodGet, namespace).Name(name).Do(ctx).Into(live), "get", e.resource.String())
}

// freshness is the least resourceVersion that a listing must show. With one, the API server answers
// from its cache. Without, an older one decodes every object of the namespace: 1.5 s for 5,000 Machines.
type freshness string

const (
	latest freshness = ""
	recent freshness = "0"
)

func (e *endpoint[T, P]) list(ctx context.Context, namespace, selector string, since freshness) ([]P, error) {
	options := metav1.ListOptions{LabelSelector: selector, ResourceVersion: string(since)}
	if since != latest {
		options.ResourceVersionMatch = metav1.ResourceVersionMatchNotOlderThan
	}
	var live list[T]
	err := e.request(http.MethodGet, namespace).VersionedParams(&options, metav1.ParameterCodec).Do(ctx).Into(&live)
	items := make([]P, len(live.Items))
	for i := range items {
		items[i] = &live.Items[i]
	}
	return items, translate(err, "list", e.resource.String())
}

// change is what a write sets. A nil annotation is removed.
type change struct {
	annotations map[string]*string
	replicas    *int
}

// patch fails with ErrConflict unless the object is still as it was read. It gives the new resourceVersion.
func (e *endpoint[T, P]) patch(ctx context.Context, read P, c change) (string, error) {
	var patch struct {
		Metadata struct {
			ResourceVersion string             `json:"resourceVersion"`
			Annotations     map[string]*string `json:"annotations,omitempty"`
		} `json:"metadata"`
		Spec struct {
			Replicas *int `json:"replicas"`
		} `json:"spec,omitzero"`
	}
	patch.Metadata.ResourceVersion, patch.Metadata.Annotations, patch.Spec.Replicas = read.GetResourceVersion(), c.annotations, c.replicas
	body, _ := json.Marshal(patch) // plain data cannot fail
	request := e.request(http.MethodPatch, read.GetNamespace()).Name(read.GetName()).SetHeader("Content-Type", string(types.MergePatchType))
	written := P(new(T))
	err := request.Param("fieldManager", "outrigger").Body(body).Do(ctx).Into(written)
	return written.GetResourceVersion(), translate(err, "patch", e.resource.String())
}

// delete fails with ErrConflict unless the object is still as it was read.
func (e *endpoint[T, P]) delete(ctx context.Context, read P) error {
	options := &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: new(read.GetUID()), ResourceVersion: new(read.GetResourceVersion())}}
	return translate(e.request(http.MethodDelete, read.GetNamespace()).Name(read.GetName()).Body(options).Do(ctx).Error(), "delete", e.resource.String())
}

// translate gives an error of the API server its kind.
func translate(err error, verb, resource string) error {
	kind := providers.ErrUnavailable
	switch {
	case err == nil:
		return nil
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		kind = providers.ErrConflict
	case apierrors.IsForbidden(err):
		kind = providers.ErrDenied
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		kind = providers.ErrRefused
	}
	return providers.Errorf(kind, "cannot %s %s: %w", verb, resource, err)
}
