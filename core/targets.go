package core

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/outrigger-autoscaler/outrigger/core/configmap"
	"github.com/outrigger-autoscaler/outrigger/core/plan"
)

// The ConfigMap, its key and the JSON in it are a stored format.
const (
	targetsConfigMap = "outrigger-core-targets"
	targetsKey       = "owed-v1"

	storeTimeout = 5 * time.Second
)

// targets keeps in the cluster what providers were last known to owe it.
type targets struct {
	// owed is nil until it has been loaded, and stored is its text in the cluster.
	owed   plan.Owed
	stored string
}

func (t *targets) load(ctx context.Context, client kubernetes.Interface, namespace string) (plan.Owed, error) {
	if t.owed != nil {
		return t.owed, nil
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	owed, text := plan.Owed{}, "{}"
	stored, err := client.CoreV1().ConfigMaps(namespace).Get(ctx, targetsConfigMap, metav1.GetOptions{})
	if err == nil {
		text = stored.Data[targetsKey]
		err = json.Unmarshal([]byte(text), &owed)
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("nothing is ordered under a limit while ConfigMap %s cannot be read: %w", targetsConfigMap, err)
	}
	t.owed, t.stored = owed, text
	return owed, nil
}

func (t *targets) save(ctx context.Context, client kubernetes.Interface, namespace string, owed plan.Owed) error {
	text, _ := json.Marshal(owed) // plain data cannot fail
	if t.owed = owed; string(text) == t.stored {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	t.stored = "" // unknown, should the reply be lost
	if err := configmap.Put(ctx, client, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: targetsConfigMap}, Data: map[string]string{targetsKey: string(text)},
	}); err != nil {
		return fmt.Errorf("nothing is ordered under a limit while ConfigMap %s cannot be written: %w", targetsConfigMap, err)
	}
	t.stored = string(text)
	return nil
}
