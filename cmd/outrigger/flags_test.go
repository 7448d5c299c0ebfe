package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers/aws"
	"github.com/outrigger-autoscaler/outrigger/server"
)

const oneBackend = "backends:\n- aws: {groups: [{name: g}]}\n"

func flagsOf(t *testing.T, args ...string) *configFlags {
	set := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	flags := addConfigFlags(set)
	require.NoError(t, set.Parse(args))
	return flags
}

func loadFlags(t *testing.T, args ...string) (*config, error) { return flagsOf(t, args...).load() }

func fileWith(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestUpstreamFlagsNeedNoFile(t *testing.T) {
	settings, err := loadFlags(t, "--cloud-provider=aws", "--nodes=1:3:g", "--cluster-name=prod",
		"--node-group-auto-discovery=asg:tag=a,b=c", "--node-group-auto-discovery=asg:tag=d", "--cert=c", "--key-cert=k", "--ca-cert=ca",
		"--cloud-config", fileWith(t, "[ServiceOverride \"1\"]\nService=ec2\nRegion=us-east-1\nURL=http://127.0.0.1:1"))
	require.NoError(t, err)
	assert.Equal(t, &config{
		Address: "127.0.0.1:8086", ClusterName: "prod", TLS: server.TLSSettings{TLSFiles: server.TLSFiles{Cert: "c", Key: "k", CA: "ca"}},
		Backends: []backendConfig{{AWS: &aws.Config{
			Groups:    []aws.GroupConfig{{Name: "g", Min: new(1), Max: new(3)}},
			Discover:  []aws.Selector{{Tags: map[string]string{"a": "", "b": "c"}}, {Tags: map[string]string{"d": ""}}},
			Overrides: []aws.ServiceOverride{{Service: "ec2", Region: "us-east-1", URL: "http://127.0.0.1:1"}},
		}}},
	}, settings)
}

func TestFlagsBeatTheFile(t *testing.T) {
	file := fileWith(t, "address: 127.0.0.1:1\ninsecure: true\nclusterName: prod\n"+oneBackend)
	settings, err := loadFlags(t, "--config", file, "--address=127.0.0.1:2", "--insecure=false")
	require.NoError(t, err)
	assert.Equal(t, "127.0.0.1:2", settings.Address)
	assert.False(t, settings.Insecure)
	assert.Equal(t, "prod", settings.ClusterName)
}

func TestBadSettingsNameTheirCause(t *testing.T) {
	for want, args := range map[string][]string{
		"nothing to serve":                     nil,
		`"gce" is not aws`:                     {"--cloud-provider=gce", "--nodes=0:1:g"},
		"--nodes=2:1:g: min":                   {"--nodes=2:1:g"},
		"named twice":                          {"--nodes=0:1:g", "--nodes=0:2:g"},
		"--cloud-config: not an INI":           {"--nodes=0:1:g", "--cloud-config", fileWith(t, "text")},
		"--nodes cannot be used with --config": {"--config", fileWith(t, oneBackend), "--nodes=0:1:g"},
		`line 3: unknown key "listen"`:         {"--config", fileWith(t, oneBackend+"listen: x")},
		"two back ends are called":             {"--config", fileWith(t, oneBackend+"- aws: {groups: [{name: h}]}")},
		"exactly one of these sections":        {"--config", fileWith(t, "backends: [{name: a}]")},
		"healthy groups would freeze":          {"--config", fileWith(t, oneBackend+"polling: {staleAfter: 10s}")},
	} {
		_, err := loadFlags(t, args...)
		assert.ErrorContains(t, err, want)
	}
}
