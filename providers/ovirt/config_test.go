package ovirt_test

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers/ovirt"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt/ovirtsim"
)

func TestAddresses(t *testing.T) {
	for _, text := range []string{"https://e:8443", "HTTPS://e:8443/", "https://e:8443/ovirt-engine/", "https://e:8443/ovirt-engine/api"} {
		var address ovirt.Address
		require.NoError(t, address.UnmarshalText([]byte(text)))
		assert.EqualValues(t, "https://e:8443", address)
	}
	for _, text := range []string{"e", "http://e", "https://admin:secret@e", "https://e/secret", "https://e?secret", "https://"} {
		err := new(ovirt.Address).UnmarshalText([]byte(text))
		require.Error(t, err, text)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestBadSettingsNameTheirField(t *testing.T) {
	type (
		config = ovirt.Config
		group  = ovirt.GroupConfig
	)
	for want, change := range map[string]func(*config, *group){
		"url:":           func(c *config, _ *group) { c.URL = "" },
		"username:":      func(c *config, _ *group) { c.Username = "admin" },
		"exactly one of": func(c *config, _ *group) { c.Password = "" },
		"passwordEnv:":   func(c *config, _ *group) { c.Password, c.PasswordEnv = "", "OUTRIGGER_TEST_UNSET" },
		"on one line":    func(c *config, _ *group) { c.Password, c.PasswordFile = "", writeFile(t, "user\npassword\n") },
		"no PEM":         func(c *config, _ *group) { c.Transport, c.CAFile = nil, writeFile(t, "<html>") },
		"parallelism:":   func(c *config, _ *group) { c.Parallelism = -1 },
		"named twice":    func(c *config, g *group) { c.Groups = append(c.Groups, *g) },
		"name:":          func(_ *config, g *group) { g.Name = "a goal=stopping" },
		"max:":           func(_ *config, g *group) { g.Max = 0 },
		"min:":           func(_ *config, g *group) { g.Min = 2 },
		"template:":      func(_ *config, g *group) { g.Template = "" },
		"instanceType:":  func(_ *config, g *group) { g.InstanceType, g.Memory = "Large", quantity("8Gi") },
		"write the unit": func(_ *config, g *group) { g.Memory = quantity("8192") },
		"namePrefix:":    func(_ *config, g *group) { g.NamePrefix = "a_b" },
		"only one of":    func(_ *config, g *group) { g.CloudInit, g.Ignition = "a: b", "{}" },
		"labels: a:":     func(_ *config, g *group) { g.Labels = map[string]string{"a": "$(reboot)"} },
	} {
		settings := ovirtsim.New(timing).Config(group{Name: workers, Max: 1})
		change(&settings, &settings.Groups[0])
		err := cmp.Or(settings.Groups[0].Validate(), settings.Validate())
		if err == nil {
			_, err = ovirt.Connect(t.Context(), settings, clusterName, "", nil)
		}
		assert.ErrorContains(t, err, want)
	}
	for _, topology := range []ovirt.Topology{{}, {Cores: -1}, {Sockets: 100, Cores: 100}} {
		assert.Error(t, topology.Validate())
	}
	for _, name := range []string{"", "my cluster"} {
		_, err := ovirt.Connect(t.Context(), ovirtsim.New(timing).Config(), name, "", nil)
		assert.ErrorContains(t, err, "clusterName")
	}
}
