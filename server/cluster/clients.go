package cluster

import (
	"context"
	"errors"

	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/rest"
)

// Keeper is the part of a Lease or ConfigMap client that is used.
type Keeper[T any] interface {
	Get(ctx context.Context, name string, options metav1.GetOptions) (T, error)
	Create(ctx context.Context, object T, options metav1.CreateOptions) (T, error)
	Update(ctx context.Context, object T, options metav1.UpdateOptions) (T, error)
}

// clients are built on a scheme of three API groups. client-go's own link all of them, which is a fifth of a sidecar's memory.
type clients struct {
	nodes      *gentype.ClientWithList[*corev1.Node, *corev1.NodeList]
	configMaps *gentype.Client[*corev1.ConfigMap]
	leases     *gentype.Client[*coordinationv1.Lease]
	reviews    *gentype.Client[*authorizationv1.SelfSubjectAccessReview]
}

func newClients(config rest.Config, namespace string) (clients, error) {
	scheme := runtime.NewScheme()
	errs := []error{corev1.AddToScheme(scheme), coordinationv1.AddToScheme(scheme), authorizationv1.AddToScheme(scheme)}
	config.NegotiatedSerializer, config.ContentType = serializer.NewCodecFactory(scheme).WithoutConversion(), runtime.ContentTypeProtobuf
	client := func(path string, version schema.GroupVersion) rest.Interface {
		config.APIPath, config.GroupVersion = path, &version
		client, err := rest.RESTClientFor(&config)
		errs = append(errs, err)
		return client
	}
	core, codec := client("/api", corev1.SchemeGroupVersion), runtime.NewParameterCodec(scheme)
	return clients{
		nodes:      gentype.NewClientWithList("nodes", core, codec, "", empty[corev1.Node], empty[corev1.NodeList]),
		configMaps: gentype.NewClient("configmaps", core, codec, namespace, empty[corev1.ConfigMap]),
		leases:     gentype.NewClient("leases", client("/apis", coordinationv1.SchemeGroupVersion), codec, namespace, empty[coordinationv1.Lease]),
		reviews:    gentype.NewClient("selfsubjectaccessreviews", client("/apis", authorizationv1.SchemeGroupVersion), codec, "", empty[authorizationv1.SelfSubjectAccessReview]),
	}, errors.Join(errs...)
}

func empty[T any]() *T { return new(T) }
