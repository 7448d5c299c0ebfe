package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/outrigger-autoscaler/outrigger/cmd/internal/yamlfile"
	"github.com/outrigger-autoscaler/outrigger/core/settings"
)

const (
	objectGroup = "autoscaling.openshift.io"
	listTimeout = 30 * time.Second
)

// objectVersions has the versions of each kind, newest first.
var objectVersions = map[string][]string{"clusterautoscaler": {"v1", "v1alpha1"}, "machineautoscaler": {"v1beta1", "v1alpha1"}}

func fileSource(path string) settings.Source {
	return settings.Source{Interval: 2 * time.Second, Read: func(context.Context) (settings.Objects, error) {
		text, err := yamlfile.Read(path)
		if err != nil {
			return settings.Objects{}, fmt.Errorf("--objects-file: %w", err)
		}
		documents, err := yamlfile.Documents(text)
		objects, decodeErr := decodeObjects(documents)
		if err := cmp.Or(err, decodeErr); err != nil {
			return objects, fmt.Errorf("--objects-file: %s: %w", path, err)
		}
		return objects, nil
	}}
}

func clusterSource(client dynamic.Interface) settings.Source {
	return settings.Source{Interval: 5 * time.Second, Read: func(ctx context.Context) (settings.Objects, error) {
		documents, err := listObjects(ctx, client)
		objects, decodeErr := decodeObjects(documents)
		if err := cmp.Or(err, decodeErr); err != nil {
			return objects, fmt.Errorf("--objects-from-cluster: %w", err)
		}
		return objects, nil
	}}
}

func listObjects(ctx context.Context, client dynamic.Interface) (documents []yamlfile.Raw, err error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	served := false
	for _, kind := range []string{"clusterautoscaler", "machineautoscaler"} {
		list, err := listKind(ctx, client, kind)
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		served = true
		for _, item := range list.Items {
			// What a server adds around the spec differs from release to release, and cannot be a typing error.
			document, err := yamlfile.FromObject(map[string]any{
				"apiVersion": item.GetAPIVersion(), "kind": item.GetKind(), "spec": item.Object["spec"],
				"metadata": map[string]string{"name": item.GetName(), "namespace": item.GetNamespace()},
			})
			if err != nil {
				return nil, err
			}
			documents = append(documents, document)
		}
	}
	if !served {
		return nil, errors.New("the cluster serves neither ClusterAutoscalers nor MachineAutoscalers; install their CRDs, or use --objects-file")
	}
	return documents, nil
}

func listKind(ctx context.Context, client dynamic.Interface, kind string) (list *unstructured.UnstructuredList, err error) {
	for _, version := range objectVersions[kind] {
		list, err = client.Resource(schema.GroupVersionResource{Group: objectGroup, Version: version, Resource: kind + "s"}).List(ctx, metav1.ListOptions{})
		if !apierrors.IsNotFound(err) {
			break
		}
	}
	return list, err
}
