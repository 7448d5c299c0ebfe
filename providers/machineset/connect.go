// Package machineset scales OpenShift MachineSets, and Cluster API MachineDeployments and MachineSets.
package machineset

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// GPUs is how the Nodes of both APIs name their accelerator.
var GPUs = providers.GPUs{Label: "cluster-api/accelerator"}

// Provider is the sets of one management cluster.
type Provider struct {
	watches  *watches
	scopes   []*scope
	owner    *ownership
	declared map[string]providers.Declared

	hosts     onDemand[host, *host]
	templates onDemand[infraTemplate, *infraTemplate]
}

// Connect starts to watch the management cluster, which is the workload
// cluster unless the settings name another. The cluster's name may be empty,
// and workload nil. An API server that is down shows as errors from Groups.
func Connect(ctx context.Context, settings Config, clusterName string, workload *rest.Config) (providers.Provider, error) {
	management := workload
	if settings.Kubeconfig != "" {
		var err error
		if management, err = clientcmd.BuildConfigFromFlags("", settings.Kubeconfig); err != nil {
			return nil, fmt.Errorf("machineset.kubeconfig: %w", err)
		}
	}
	if management == nil {
		return nil, errors.New("MachineSets are in a cluster, and there is access to none: give --kubeconfig, or run in a pod with a service account")
	}
	server, err := newAPIServer(management)
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	owner := &ownership{name: clusterName, selfManaged: workload != nil && workload.Host == management.Host}
	if workload != nil {
		if owner.workload, err = metadata.NewForConfig(workload); err != nil {
			return nil, fmt.Errorf("kubeconfig: %w", err)
		}
	}

	p := &Provider{watches: newWatches(ctx, server), owner: owner, declared: map[string]providers.Declared{}}
	for _, group := range settings.Groups {
		p.declared[group.Name] = group.Declared
	}
	namespaces := settings.Namespaces
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	for _, namespace := range namespaces {
		p.scopes = append(p.scopes, newScope(p.watches, openShift, namespace), newScope(p.watches, clusterAPI, namespace))
	}
	return p, nil
}

// Changed implements providers.Watcher.
func (p *Provider) Changed() <-chan struct{} { return p.watches.changed }

// Close ends the watches.
func (p *Provider) Close() error {
	p.watches.stop()
	p.watches.running.Wait()
	return nil
}
