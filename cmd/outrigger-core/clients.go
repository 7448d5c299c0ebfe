package main

import (
	"cmp"
	"errors"
	"fmt"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// clients each have a rate limit of their own, so that a busy loop delays neither events nor the Lease.
type clients struct {
	main, events, leases kubernetes.Interface
	objects              dynamic.Interface
}

// connect makes no call. Like the stock autoscaler it ignores ~/.kube/config, which may be any cluster's.
func connect(f *flags) (clients, error) {
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(&clientcmd.ClientConfigLoadingRules{ExplicitPath: f.kubeconfig}, &clientcmd.ConfigOverrides{}).ClientConfig()
	if f.kubeconfig == "" && clientcmd.IsEmptyConfig(err) {
		return clients{}, errors.New("--kubeconfig: required outside a pod that has a service account")
	}
	if err != nil {
		return clients{}, fmt.Errorf("--kubeconfig: %w", err)
	}
	config.ContentType, config.QPS, config.Burst = f.contentType, f.qps, f.burst
	forLeases := rest.CopyConfig(config)
	forLeases.Timeout = f.election.renewDeadline / 2 // one call that hangs must not cost the Lease

	main, mainErr := kubernetes.NewForConfig(config)
	events, eventsErr := kubernetes.NewForConfig(config)
	leases, leasesErr := kubernetes.NewForConfig(forLeases)
	objects, objectsErr := dynamic.NewForConfig(config)
	if err := cmp.Or(mainErr, eventsErr, leasesErr, objectsErr); err != nil {
		return clients{}, fmt.Errorf("--kubeconfig: %w", err)
	}
	return clients{main, events, leases, objects}, nil
}
