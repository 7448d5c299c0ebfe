package machinesim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Call is a request, in the terms of RBAC. Discovery has no Resource.
type Call struct {
	Verb, Resource, Namespace, Name string
	Body                            []byte

	request                     *http.Request
	group, version, subresource string
	underTest                   bool
}

func parse(request *http.Request) (*Call, error) {
	c := &Call{request: request}
	if request.Body != nil {
		defer request.Body.Close()
		var err error
		if c.Body, err = io.ReadAll(request.Body); err != nil {
			return nil, err
		}
	}
	path := strings.Split(strings.Trim(request.URL.Path, "/"), "/")
	next := func() (part string) {
		if len(path) > 0 {
			part, path = path[0], path[1:]
		}
		return part
	}
	if next() == "apis" {
		c.group = next()
	}
	c.version = next()
	if c.Resource = next(); c.Resource == "namespaces" {
		c.Namespace, c.Resource = next(), next()
	}
	c.Name, c.subresource = next(), next()
	switch c.Verb = strings.ToLower(request.Method); {
	case c.Verb == "post":
		c.Verb = "create"
	case request.URL.Query().Get("watch") == "true":
		c.Verb = "watch"
	case c.Verb == "get" && c.Resource != "" && c.Name == "":
		c.Verb = "list"
	}
	return c, request.Context().Err()
}

func (c *Call) resource() schema.GroupResource {
	return schema.GroupResource{Group: c.group, Resource: c.Resource}
}

func (s *Sim) serve(c *Call) *http.Response {
	s.mu.Lock()
	defer s.mu.Unlock()
	kinds := slices.DeleteFunc(slices.Clone(s.kinds), func(k Kind) bool {
		return k.Group != c.group || k.Version != cmp.Or(c.version, k.Version) || c.Resource != "" && k.Resource().Resource != c.Resource
	})
	if len(kinds) == 0 {
		return refuse(apierrors.NewNotFound(c.resource(), c.Name))
	}
	if c.Resource == "" {
		return discovery(c, kinds)
	}
	handler, known := map[string]func(*Call, Kind) *http.Response{
		"get": s.get, "list": s.list, "watch": s.watch, "create": s.create, "patch": s.patch, "delete": s.delete,
	}[c.Verb]
	if !known {
		return refuse(apierrors.NewMethodNotSupported(c.resource(), c.Verb))
	}
	return handler(c, kinds[0])
}

func discovery(c *Call, kinds []Kind) *http.Response {
	group := metav1.APIGroup{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroup"}, Name: c.group}
	resources := metav1.APIResourceList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}}
	for _, k := range kinds {
		if version := (metav1.GroupVersionForDiscovery{GroupVersion: k.apiVersion(), Version: k.Version}); !slices.Contains(group.Versions, version) {
			group.Versions = append(group.Versions, version)
		}
		name := k.Resource().Resource
		resources.APIResources = append(resources.APIResources, metav1.APIResource{Name: name + "/status", Kind: k.Kind}, metav1.APIResource{Name: name, Kind: k.Kind})
	}
	if c.version == "" {
		return reply(http.StatusOK, group)
	}
	return reply(http.StatusOK, resources)
}

func encode(value any) json.RawMessage {
	text, _ := json.Marshal(value) // plain data cannot fail
	return text
}

func reply(code int, value any) *http.Response {
	return respond(code, io.NopCloser(bytes.NewReader(encode(value))))
}

func respond(code int, body io.ReadCloser) *http.Response {
	return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: body}
}

func refuse(err *apierrors.StatusError) *http.Response {
	status := err.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	return reply(int(status.Code), status)
}
