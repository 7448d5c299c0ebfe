package main

import (
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/outrigger-autoscaler/outrigger/providers/ovirt/ovirtsim"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
	"github.com/outrigger-autoscaler/outrigger/server/identity"
)

func TestARefusedEditLocksNoAccount(t *testing.T) {
	sim := ovirtsim.New(ovirtsim.Timing{})
	engine := httptest.NewTLSServer(sim)
	defer engine.Close()
	ca, password := fileWith(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: engine.Certificate().Raw}))), fileWith(t, "mistyped")
	file := fileWith(t, fmt.Sprintf(`
clusterName: prod
backends:
- ovirt: {url: %q, username: %q, passwordFile: %q, caFile: %q, groups: [{name: g, max: 1, cluster: Default, template: node}]}
`, engine.URL, ovirtsim.Username, password, ca))
	r := &reloader{flags: flagsOf(t, "--config", file), inForce: &config{Address: defaultAddress}, log: zap.NewNop(), onTrial: map[string]trial{}}
	manager := groups.New(groups.Options{Nodes: &identity.Nodes{}, Log: zap.NewNop()})
	for range 5 {
		require.ErrorContains(t, r.apply(t.Context(), manager), "refused the login")
	}
	assert.Equal(t, 1, sim.Calls(ovirtsim.Login))

	require.NoError(t, os.WriteFile(password, []byte(ovirtsim.Password), 0o600))
	require.NoError(t, r.apply(t.Context(), manager))
	assert.Len(t, manager.Snapshot().Backends, 1)
}
