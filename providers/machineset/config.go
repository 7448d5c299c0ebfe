package machineset

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// Config is one management cluster. The zero value is the server's own cluster, in all namespaces.
type Config struct {
	// Kubeconfig gives access to a management cluster other than the one being scaled.
	Kubeconfig string `yaml:"kubeconfig"`
	// Namespaces are where sets are looked for. None means all.
	Namespaces []string `yaml:"namespaces"`
	// Groups add to what sets say of themselves. Only bounds in the cluster make a set a group.
	Groups []GroupConfig `yaml:"groups"`
}

// Validate implements the config file's check.
func (c *Config) Validate() error {
	for _, namespace := range c.Namespaces {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			return fmt.Errorf("namespaces: %.80q is not a namespace, which has lower-case letters, digits and hyphens; leave the key out to serve all", namespace)
		}
	}
	if namespace, twice := providers.Repeated(c.Namespaces, func(namespace string) string { return namespace }); twice {
		return fmt.Errorf("namespaces: %q is named twice", namespace)
	}
	if name, twice := providers.Repeated(c.Groups, func(group GroupConfig) string { return group.Name }); twice {
		return fmt.Errorf("group %q is named twice", name)
	}
	for _, group := range c.Groups {
		if namespace, _, _ := strings.Cut(group.Name, "/"); len(c.Namespaces) > 0 && !slices.Contains(c.Namespaces, namespace) {
			return fmt.Errorf("group %q is in none of the namespaces", group.Name)
		}
	}
	return nil
}

// GroupConfig names a MachineSet or MachineDeployment. What it declares beats the object's annotations.
type GroupConfig struct {
	Name               string `yaml:"name"`
	providers.Declared `yaml:",inline"`
}

// Validate implements the config file's check.
func (g *GroupConfig) Validate() error {
	namespace, name, _ := strings.Cut(g.Name, "/")
	if len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Subdomain(name)) > 0 {
		return fmt.Errorf("name: %.320q is not a lower-case namespace/name, such as openshift-machine-api/worker-0", g.Name)
	}
	return g.Declared.Validate()
}
