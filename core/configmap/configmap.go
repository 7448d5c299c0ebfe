// Package configmap writes the core's own ConfigMaps.
package configmap

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// Put writes a ConfigMap that has no other writer.
func Put(ctx context.Context, client kubernetes.Interface, object *corev1.ConfigMap) error {
	configMaps := client.CoreV1().ConfigMaps(object.Namespace)
	_, err := configMaps.Update(ctx, object, metav1.UpdateOptions{})
	if apierrors.IsNotFound(err) {
		_, err = configMaps.Create(ctx, object, metav1.CreateOptions{})
	}
	return err
}
