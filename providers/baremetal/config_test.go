package baremetal_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers/baremetal"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal/redfishsim"
)

func writeFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestSpellingsOfAnAddress(t *testing.T) {
	spellings := [][]string{
		{"ipmi://bmc.test", "bmc.test", "BMC.test:623", "libvirt://bmc.test/", "IPMI://bmc.test?privilegelevel=administrator"},
		{"ipmi://bmc.test?privilegelevel=OPERATOR"},
		{"ipmi://[fd00::5]", "fd00::5", "[FD00:0::5]:623"},
		{"redfish://bmc.test", "redfish+https://bmc.test:443/redfish/v1/", "ilo5-redfish://bmc.test/redfish/v1/Systems"},
		{"redfish://bmc.test/redfish/v1/Systems/1", "idrac-virtualmedia://bmc.test/redfish/v1/Systems/1/", " Redfish-UEFIHTTP://bmc.test//Redfish/V1/Systems/1 "},
		{"redfish+http://bmc.test", "redfish-virtualmedia+http://bmc.test:80"},
	}
	distinct := map[baremetal.Address]bool{}
	for _, same := range spellings {
		for _, text := range same {
			assert.Equal(t, address(t, same[0]), address(t, text), text)
			distinct[address(t, text)] = true
		}
	}
	assert.Len(t, distinct, len(spellings))
}

func TestBadAddresses(t *testing.T) {
	for text, reason := range map[string]string{
		"":                                 "no valid host",
		"redfish:///redfish/v1":            "no valid host",
		"https://bmc.test":                 "the scheme",
		"irmc://bmc.test":                  "the scheme",
		"redfish+ftp://bmc.test":           "the scheme",
		"redfish://root:calvin@bmc.test":   "credentials",
		"root:calvin/@bmc.test":            "credentials",
		"redfish://bmc.test?pass=calvin":   "no options",
		"redfish://bmc.test/Systems/1":     "the path",
		"bmc.test/redfish/v1/Systems/1":    "begin with redfish://",
		"bmc.test:70000":                   "the port",
		"bmc.test:calvin":                  "not an address",
		"ipmi://bmc.test?privilegelevel=x": "OPERATOR",
	} {
		err := new(baremetal.Address).UnmarshalText([]byte(text))
		require.ErrorContains(t, err, reason, text)
		assert.NotContains(t, err.Error(), "calvin")
	}
}

func TestNothingIsNamedTwice(t *testing.T) {
	const system = "redfish://a.test/redfish/v1/Systems/1"
	for reason, second := range map[string]baremetal.HostConfig{
		"the name a":                    {Name: "A", BMC: address(t, "b.test")},
		"the Node a":                    {Name: "b", NodeName: "a", BMC: address(t, "b.test")},
		"the providerID baremetal://a":  {Name: "b", ProviderID: "baremetal://A", BMC: address(t, "b.test")},
		"the providerID metal3://m":     {Name: "b", ProviderID: "metal3://other/b/m", BMC: address(t, "b.test")},
		"the system a.test/redfish":     {Name: "b", BMC: address(t, "idrac-redfish://A.test:443/redfish/v1/systems/1/")},
		"the BMC a.test;":               {Name: "b", BMC: address(t, "redfish://a.test")},
		"the BMC a.test; if it has sev": {Name: "b", BMC: address(t, "ipmi://a.test")},
	} {
		s := newSite(t)
		s.list(rack, "a", system).ProviderID = "metal3://ns/a/m"
		s.group("other").Hosts = []baremetal.HostConfig{second}
		require.ErrorContains(t, s.settings.Validate(), "both have "+reason)
	}
}

func TestBadSettings(t *testing.T) {
	bmc := address(t, "a.test")
	hosts := []baremetal.HostConfig{{Name: "a", BMC: bmc}}
	for reason, section := range map[string]interface{ Validate() error }{
		"groups: at least one":        &baremetal.Config{},
		"credentials: none are given": &baremetal.Config{Groups: []baremetal.GroupConfig{{Name: rack, Hosts: hosts}}},
		"is named twice":              &baremetal.Config{Groups: []baremetal.GroupConfig{{Name: rack}, {Name: rack}}},
		"name: is required":           &baremetal.GroupConfig{Hosts: hosts},
		"from 1 to 1000, not 1001":    &baremetal.GroupConfig{Name: rack, Hosts: make([]baremetal.HostConfig, 1001)},
		"above the number of hosts":   &baremetal.GroupConfig{Name: rack, Hosts: hosts, Min: 2},
		"above max":                   &baremetal.GroupConfig{Name: rack, Hosts: hosts, Min: 1, Max: new(0)},
		"not a host name":             &baremetal.HostConfig{Name: "a/b", BMC: bmc},
		"bmc: the address":            &baremetal.HostConfig{Name: "a"},
		"providerID:":                 &baremetal.HostConfig{Name: "a", BMC: bmc, ProviderID: "a"},
		"tls: has no use":             &baremetal.HostConfig{Name: "a", BMC: bmc, Access: baremetal.Access{TLS: &baremetal.TLS{}}},
		"only one of caFile":          &baremetal.TLS{CAFile: "ca.pem", Insecure: true},
		"give either directory":       &baremetal.Credentials{UsernameEnv: "USER"},
	} {
		assert.ErrorContains(t, section.Validate(), reason)
	}
}

func TestConnectChecksAccessAndFiles(t *testing.T) {
	s := newSite(t)
	s.addOff("a")
	_, err := baremetal.Connect(t.Context(), s.settings, "", "", nil)
	require.ErrorContains(t, err, "configmaps")

	username := writeFile(t, "root")
	for reason, access := range map[string]baremetal.Access{
		"no such file":       {Credentials: &baremetal.Credentials{Directory: t.TempDir()}},
		"holds no password":  {Credentials: &baremetal.Credentials{UsernameFile: username, PasswordEnv: "calvin"}},
		"the password alone": {Credentials: &baremetal.Credentials{UsernameFile: username, PasswordFile: writeFile(t, "root\ncalvin")}},
		"1 MiB":              {Credentials: &baremetal.Credentials{UsernameFile: username, PasswordFile: writeFile(t, strings.Repeat("x", 2<<20))}},
		"no PEM certificate": {TLS: &baremetal.TLS{CAFile: username}},
	} {
		s.group(rack).Access = access
		_, err := baremetal.Connect(t.Context(), s.settings, "", "", s.cluster)
		require.ErrorContains(t, err, reason)
		assert.NotContains(t, err.Error(), "calvin")
	}
}

func TestCredentialsAsPeopleSaveThem(t *testing.T) {
	t.Setenv("BMC_USERNAME", redfishsim.Username+"\n")
	for _, saved := range []string{"pä:ss", "pä:ss\r\n", "\ufeff pä:ss \n\n", "\xff\xfep\x00\xe4\x00:\x00s\x00s\x00\r\x00\n\x00"} {
		onSite(t, func(t *testing.T, s *site) {
			s.add(redfishsim.Host{Name: "a"}).Credentials = &baremetal.Credentials{UsernameEnv: "BMC_USERNAME", PasswordFile: writeFile(t, saved)}
			s.SetPassword("a", "pä:ss")
			assert.Equal(t, [2]int{0, 1}, s.serve().Bounds()[rack], "%q", saved)
		})
	}
}
