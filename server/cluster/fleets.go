package cluster

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

const recordKey = "record-v1"

// NodeWriter is the part of the Node client that fleets use.
type NodeWriter interface {
	Patch(ctx context.Context, name string, kind types.PatchType, patch []byte, options metav1.PatchOptions, subresources ...string) (*corev1.Node, error)
	Delete(ctx context.Context, name string, options metav1.DeleteOptions) error
}

// ForFleets is providers.Cluster on an API server. Each record is a ConfigMap.
func ForFleets(watched *NodeWatch, nodes NodeWriter, configMaps Keeper[*corev1.ConfigMap], log *zap.Logger) providers.Cluster {
	return fleetAccess{watched, nodes, configMaps, log.Named("audit")}
}

type fleetAccess struct {
	*NodeWatch
	writer     NodeWriter
	configMaps Keeper[*corev1.ConfigMap]
	audit      *zap.Logger
}

// objectName is a valid name for the Lease or ConfigMap of any text.
func objectName(key string) string { return fmt.Sprintf("outrigger-%.10x", sha256.Sum256([]byte(key))) }

func (f fleetAccess) Load(ctx context.Context, key string) (providers.Record, error) {
	stored, err := f.configMaps.Get(ctx, objectName(key), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return providers.Record{}, nil
	}
	if err != nil {
		return providers.Record{}, translate("reading ConfigMap "+objectName(key), err)
	}
	return providers.Record{Text: stored.Data[recordKey], Version: stored.ResourceVersion}, nil
}

func (f fleetAccess) Save(ctx context.Context, key string, record providers.Record) (err error) {
	stored := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: objectName(key), ResourceVersion: record.Version, Annotations: map[string]string{groupAnnotation: key}},
		Data:       map[string]string{recordKey: record.Text},
	}
	if record.Version == "" {
		_, err = f.configMaps.Create(ctx, stored, metav1.CreateOptions{})
	} else {
		_, err = f.configMaps.Update(ctx, stored, metav1.UpdateOptions{})
	}
	return translate("writing ConfigMap "+stored.Name, err)
}

func (f fleetAccess) SetProviderID(ctx context.Context, node *corev1.Node, providerID string) error {
	// The API server refuses to change a UID, or a providerID that is set.
	patch, _ := json.Marshal(map[string]map[string]string{"metadata": {"uid": string(node.UID)}, "spec": {"providerID": providerID}})
	_, err := f.writer.Patch(ctx, node.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	f.audit.Info("setting a Node's providerID", zap.String("node", node.Name), zap.String("providerID", providerID), zap.Error(err))
	return translate("setting the providerID of Node "+node.Name, err)
}

func (f fleetAccess) DeleteNode(ctx context.Context, node *corev1.Node) error {
	err := f.writer.Delete(ctx, node.Name, *metav1.NewPreconditionDeleteOptions(string(node.UID)))
	if apierrors.IsNotFound(err) {
		return nil
	}
	f.audit.Info("deleting a Node whose machine is gone", zap.String("node", node.Name), zap.Error(err))
	return translate("deleting Node "+node.Name, err)
}

func translate(doing string, err error) error {
	kind := providers.ErrUnavailable
	switch {
	case err == nil:
		return nil
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
		kind = providers.ErrConflict
	case apierrors.IsForbidden(err):
		kind = providers.ErrDenied
	}
	return providers.Errorf(kind, "%s: %v", doing, err)
}
