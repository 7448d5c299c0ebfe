//go:build e2e || bench

package harness

import (
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"testing"

	"github.com/outrigger-autoscaler/outrigger/providers/ovirt/ovirtsim"
)

// OVirtCluster is the cluster name that ConfigFlag gives.
const OVirtCluster = "prod"

// OVirt is a simulated engine on a loopback port, with TLS.
type OVirt struct {
	*ovirtsim.Sim
	t           testing.TB
	url, caFile string
}

// StartOVirt serves an engine with no VMs.
func StartOVirt(t testing.TB, timing ovirtsim.Timing) OVirt {
	sim := ovirtsim.New(timing)
	server := httptest.NewTLSServer(sim)
	t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return OVirt{sim, t, server.URL, WriteFile(t, "ca.pem", string(ca))}
}

// ConfigFlag writes a config file for the engine. The settings are further keys of its section, on one line of YAML.
func (o OVirt) ConfigFlag(settings string) string {
	return "--config=" + WriteFile(o.t, "config.yaml", fmt.Sprintf(`
clusterName: %s
backends:
  - ovirt: {url: %q, caFile: %q, username: %q, passwordFile: %q, %s}
`, OVirtCluster, o.url, o.caFile, ovirtsim.Username, WriteFile(o.t, "password", ovirtsim.Password+"\n"), settings))
}
