package main

import (
	"errors"
	"fmt"
	"slices"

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
	for i, backend := range c.Backends {
		if slices.ContainsFunc(c.Backends[:i], func(other backendConfig) bool { return other.name() == backend.name() }) {
			return fmt.Errorf("backends[%d]: two back ends are called %q; give each its own name", i, backend.name())
		}
	}
	return nil
}
