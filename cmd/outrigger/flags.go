package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/outrigger-autoscaler/outrigger/cmd/internal/yamlfile"
	"github.com/outrigger-autoscaler/outrigger/internal/textfile"
	"github.com/outrigger-autoscaler/outrigger/providers/aws"
	"github.com/outrigger-autoscaler/outrigger/providers/machineset"
)

// configFlags are the ways to configure a server: a file, or the flags of upstream's example service.
type configFlags struct {
	set  *pflag.FlagSet
	file string
	// over beats the file.
	over config

	cloudProvider, cloudConfig string
	nodes, discovery           []string
}

func addConfigFlags(set *pflag.FlagSet) *configFlags {
	f := &configFlags{set: set}
	set.StringVar(&f.file, "config", "", "YAML `file` with the back ends and settings")
	set.StringVar(&f.over.Address, "address", "", "`host:port` to serve gRPC on (default "+defaultAddress+")")
	set.StringVar(&f.over.MetricsAddress, "metrics-address", "", "`host:port` to serve /metrics, /healthz and /readyz on")
	set.StringVar(&f.over.TLS.Cert, "cert", "", "PEM `file` with the server's certificate")
	set.StringVar(&f.over.TLS.Key, "key-cert", "", "PEM `file` with that certificate's key")
	set.StringVar(&f.over.TLS.CA, "ca-cert", "", "PEM `file` with the CA whose clients are let in")
	set.BoolVar(&f.over.Insecure, "insecure", false, "serve beyond loopback without TLS")
	set.StringVar(&f.over.Kubeconfig, "kubeconfig", "", "`file` that gives access to the cluster (default: the pod's service account, if any)")
	set.StringVar(&f.over.ClusterName, "cluster-name", "", "this cluster's `name`; machines marked as another's are never touched")

	set.StringVar(&f.cloudProvider, "cloud-provider", "aws", "the back end's `kind`, aws or machineset, without --config")
	set.StringVar(&f.cloudConfig, "cloud-config", "", "INI `file` with AWS ServiceOverride sections")
	set.StringArrayVar(&f.nodes, "nodes", nil, "an Auto Scaling group as `min:max:name`; repeatable")
	set.StringArrayVar(&f.discovery, "node-group-auto-discovery", nil, "groups with all these tags, as `asg:tag=key,key=value`; repeats are alternatives")
	return f
}

func (f *configFlags) load() (*config, error) {
	if f.file == "" {
		backend, err := f.backend()
		if err != nil {
			return nil, err
		}
		return f.override(&config{Backends: []backendConfig{backend}}), nil
	}
	for _, name := range []string{"cloud-provider", "cloud-config", "nodes", "node-group-auto-discovery"} {
		if f.set.Changed(name) {
			return nil, fmt.Errorf("--%s cannot be used with --config; describe the back end in the file", name)
		}
	}
	text, err := textfile.Read(f.file)
	if err != nil {
		return nil, err
	}
	return f.parse(text)
}

// parse is load for a text that was read from the file.
func (f *configFlags) parse(text string) (*config, error) {
	settings := &config{}
	if err := yamlfile.Decode([]byte(text), settings); err != nil {
		return nil, fmt.Errorf("%s: %w", f.file, err)
	}
	for i := range settings.Backends {
		settings.Backends[i].credentials = settings.Backends[i].readCredentials()
	}
	return f.override(settings), nil
}

func (f *configFlags) override(settings *config) *config {
	settings.Address = cmp.Or(f.over.Address, settings.Address, defaultAddress)
	settings.MetricsAddress = cmp.Or(f.over.MetricsAddress, settings.MetricsAddress)
	settings.TLS.Cert = cmp.Or(f.over.TLS.Cert, settings.TLS.Cert)
	settings.TLS.Key = cmp.Or(f.over.TLS.Key, settings.TLS.Key)
	settings.TLS.CA = cmp.Or(f.over.TLS.CA, settings.TLS.CA)
	settings.Kubeconfig = cmp.Or(f.over.Kubeconfig, settings.Kubeconfig)
	settings.ClusterName = cmp.Or(strings.TrimSpace(f.over.ClusterName), settings.ClusterName)
	if f.set.Changed("insecure") {
		settings.Insecure = f.over.Insecure
	}
	return settings
}

func (f *configFlags) backend() (backendConfig, error) {
	switch strings.ToLower(strings.TrimSpace(f.cloudProvider)) {
	case "aws":
		settings, err := f.aws()
		return backendConfig{AWS: settings}, err
	case "machineset":
		if len(f.nodes)+len(f.discovery)+len(f.cloudConfig) > 0 {
			return backendConfig{}, errors.New("--nodes, --node-group-auto-discovery and --cloud-config are for aws; MachineSets are chosen in a --config file")
		}
		return backendConfig{MachineSet: &machineset.Config{}}, nil
	}
	return backendConfig{}, fmt.Errorf("--cloud-provider: %q is not aws or machineset; ovirt and baremetal are described in a --config file", f.cloudProvider)
}

func (f *configFlags) aws() (*aws.Config, error) {
	if len(f.nodes)+len(f.discovery) == 0 {
		return nil, errors.New("nothing to serve: give --config, --nodes or --node-group-auto-discovery, or try `outrigger sandbox`")
	}
	settings := &aws.Config{}
	for _, text := range f.nodes {
		group, err := aws.ParseNodes(text)
		if err != nil {
			return nil, fmt.Errorf("--nodes=%s: %w", text, err)
		}
		settings.Groups = append(settings.Groups, group)
	}
	for _, text := range f.discovery {
		selector, err := aws.ParseDiscovery(text)
		if err != nil {
			return nil, fmt.Errorf("--node-group-auto-discovery=%s: %w", text, err)
		}
		settings.Discover = append(settings.Discover, selector)
	}
	if f.cloudConfig != "" {
		text, err := textfile.Read(f.cloudConfig)
		if err == nil {
			settings.Overrides, err = aws.ParseCloudConfig([]byte(text))
		}
		if err != nil {
			return nil, fmt.Errorf("--cloud-config: %w", err)
		}
	}
	return settings, settings.Validate()
}
