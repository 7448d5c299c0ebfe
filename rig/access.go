package rig

import (
	"context"
	"io"
	"net"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server"
	"github.com/outrigger-autoscaler/outrigger/server/cluster"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
)

// ClusterName is what the provider servers call the cluster.
const ClusterName = "sim"

// serve runs the real server, with full access to the cluster, for the back end that connect makes.
func serve(ctx context.Context, p *Process, listener net.Listener, gpus providers.GPUs, connect func(providers.Cluster, Config) (providers.Provider, error)) error {
	nodes := cluster.NewNodeWatch(plainNodes{p.Client.CoreV1().Nodes()})
	fleets := fleetAccess{nodes, p.Client.CoreV1()}
	// A server that ends before it has heard of the Nodes leaves its back end to the end of the process.
	latest := io.Closer(io.NopCloser(nil))
	defer func() { _ = latest.Close() }()
	load := func() (groups.Config, error) {
		config := *p.config.Load()
		provider, err := connect(fleets, config)
		if closer, closes := provider.(io.Closer); closes && err == nil {
			latest = closer
		}
		return groups.Config{Backends: []groups.Backend{{Name: p.Log.Name(), Provider: provider, GPUs: gpus}}, Polling: config.Polling, Steering: config.Steering}, err
	}
	first, err := load()
	if err != nil {
		return err
	}
	return server.Run(ctx, server.Options{
		Backends: first.Backends, Polling: first.Polling, Steering: first.Steering, Listener: listener, Log: p.Log,
		Reload:  func(ctx context.Context, manager *groups.Manager) { p.reload(ctx, manager, load) },
		Cluster: cluster.Access{Nodes: nodes, Leases: cluster.NewLeases(p.Client.CoordinationV1().Leases(metav1.NamespaceSystem), p.Log)},
	})
}

// plainNodes tells an informer to list before it watches.
type plainNodes struct{ coreclient.NodeInterface }

func (plainNodes) IsWatchListSemanticsUnSupported() bool { return true }

// fleetAccess is providers.Cluster on the cluster in memory.
type fleetAccess struct {
	*cluster.NodeWatch
	client coreclient.CoreV1Interface
}

func (f fleetAccess) Load(ctx context.Context, key string) (providers.Record, error) {
	stored, err := f.client.ConfigMaps(metav1.NamespaceSystem).Get(ctx, key, metav1.GetOptions{})
	if err != nil {
		return providers.Record{}, unlessGone(err)
	}
	return providers.Record{Text: stored.Data["record"], Version: stored.ResourceVersion}, nil
}

func (f fleetAccess) Save(ctx context.Context, key string, record providers.Record) (err error) {
	records := f.client.ConfigMaps(metav1.NamespaceSystem)
	stored := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: key, ResourceVersion: record.Version}, Data: map[string]string{"record": record.Text}}
	if record.Version == "" {
		_, err = records.Create(ctx, stored, metav1.CreateOptions{})
	} else {
		_, err = records.Update(ctx, stored, metav1.UpdateOptions{})
	}
	return unlessGone(err)
}

func (f fleetAccess) SetProviderID(ctx context.Context, node *corev1.Node, providerID string) error {
	live, err := f.client.Nodes().Get(ctx, node.Name, metav1.GetOptions{})
	if err == nil && live.UID == node.UID && live.Spec.ProviderID == "" {
		live.Spec.ProviderID = providerID
		_, err = f.client.Nodes().Update(ctx, live, metav1.UpdateOptions{})
	}
	return unlessGone(err)
}

func (f fleetAccess) DeleteNode(ctx context.Context, node *corev1.Node) error {
	return unlessGone(f.client.Nodes().Delete(ctx, node.Name, *metav1.NewPreconditionDeleteOptions(string(node.UID))))
}

func unlessGone(err error) error {
	switch {
	case err == nil || apierrors.IsNotFound(err):
		return nil
	case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err):
		return providers.Errorf(providers.ErrConflict, "%v", err)
	}
	return providers.Errorf(providers.ErrUnavailable, "%v", err)
}
