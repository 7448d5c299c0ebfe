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
	text := fmt.Sprintf(`
clusterName: prod
backends:
- ovirt: {url: %q, username: %q, passwordFile: %q, caFile: %q, groups: [{name: g, max: 1, cluster: Default, template: node}]}
`, engine.URL, ovirtsim.Username, password, ca)
	r := &reloader{flags: flagsOf(t, "--config", fileWith(t, text)), inForce: &config{Address: defaultAddress}, log: zap.NewNop(), onTrial: map[string]trial{}}
	manager := groups.New(groups.Options{Nodes: &identity.Nodes{}, Log: zap.NewNop()})
	for range 5 {
		require.ErrorContains(t, r.apply(t.Context(), manager, text), "refused the login")
	}
	assert.Equal(t, 1, sim.Calls(ovirtsim.Login))

	require.NoError(t, os.WriteFile(password, []byte(ovirtsim.Password), 0o600))
	require.NoError(t, r.apply(t.Context(), manager, text))
	assert.Len(t, manager.Snapshot().Backends, 1)
}

func TestTheTextThatWasSteadyIsAppliedThoughTheFileIsCutByThen(t *testing.T) {
	flags := flagsOf(t, "--config", fileWith(t, oneBackend))
	inForce, err := flags.load()
	require.NoError(t, err)
	r := &reloader{flags: flags, inForce: inForce, backends: []groups.Backend{{Name: "aws"}}, log: zap.NewNop()}
	manager := groups.New(groups.Options{Nodes: &identity.Nodes{}, Log: zap.NewNop()})
	require.NoError(t, r.apply(t.Context(), manager, oneBackend+"groups: [{id: g, paused: true}]"))
	assert.Equal(t, []groups.Steering{{ID: "g", Paused: true}}, r.inForce.Groups)
}
