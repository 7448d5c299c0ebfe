package rig

import (
	"context"
	"encoding/json"
	"io"
	"net"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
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
	fleets := cluster.ForFleets(nodes, plainNodes{p.Client.CoreV1().Nodes()}, p.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem), p.Log)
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

// plainNodes makes up for what the cluster in memory lacks: streamed listings and patches.
type plainNodes struct{ coreclient.NodeInterface }

func (plainNodes) IsWatchListSemanticsUnSupported() bool { return true }

// Patch sets a providerID as the API server would: on that very Node, and only once.
func (n plainNodes) Patch(ctx context.Context, name string, _ types.PatchType, patch []byte, _ metav1.PatchOptions, _ ...string) (*corev1.Node, error) {
	live, err := n.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	patched := live.DeepCopy()
	if err := json.Unmarshal(patch, patched); err != nil {
		return nil, err
	}
	if patched.UID != live.UID || live.Spec.ProviderID != "" && patched.Spec.ProviderID != live.Spec.ProviderID {
		return nil, apierrors.NewBadRequest("a Node's UID and providerID cannot be changed")
	}
	return n.Update(ctx, patched, metav1.UpdateOptions{})
}
