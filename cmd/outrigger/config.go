package main

import (
	"errors"
	"fmt"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
)

// config is the file that --config names.
type config struct {
	Address        string             `yaml:"address"`
	MetricsAddress string             `yaml:"metricsAddress"`
	Insecure       bool               `yaml:"insecure"`
	TLS            server.TLSSettings `yaml:"tls"`
	Kubeconfig     string             `yaml:"kubeconfig"`
	LeaseNamespace string             `yaml:"leaseNamespace"`
	ClusterName    string             `yaml:"clusterName"`
	Polling        groups.Polling     `yaml:"polling"`
	Backends       []backendConfig    `yaml:"backends"`
	Groups         []groups.Steering  `yaml:"groups"`
}

func (c *config) Validate() error {
	if len(c.Backends) == 0 {
		return errors.New("backends: at least one is required")
	}
	if name, twice := providers.Repeated(c.Backends, func(backend backendConfig) string { return backend.name() }); twice {
		return fmt.Errorf("backends: two back ends are called %q; give each its own name", name)
	}
	return nil
}
