package ovirt_test

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers/ovirt"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt/ovirtsim"
)

// tally counts the VMs that the engine has described.
type tally struct {
	*ovirtsim.Sim
	vms atomic.Int32
}

func (e *tally) RoundTrip(r *http.Request) (*http.Response, error) {
	reply, err := e.Sim.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(reply.Body)
	e.vms.Add(int32(bytes.Count(body, []byte("<vm "))))
	reply.Body = io.NopCloser(bytes.NewReader(body))
	return reply, err
}

func TestAReadOfOneGroupListsOnlyItsVMs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const name = "Web_1.x/y"
		e := newSite(t, ovirt.GroupConfig{Name: name, Max: 20}, ovirt.GroupConfig{Name: "others", Max: 50})
		engine := &tally{Sim: e.Sim}
		e.settings.Transport = engine
		e.AddMembers(clusterName, name, 2)
		e.AddMembers(clusterName, "others", 50)
		e.AddMembers(clusterName, "dropped", 1)
		typed := uuid.NewString()
		e.AddVM(ovirtsim.VM{ID: typed, Comment: "GROUP=" + name + " Outrigger/V1 goal=running VM=" + strings.ToUpper(typed) + " cluster=prod"})
		provider := e.Backend().Provider
		all, err := provider.Groups(t.Context())
		require.NoError(t, err)
		require.EqualValues(t, 54, engine.vms.Swap(0))

		one, err := provider.Groups(t.Context(), name)
		require.NoError(t, err)
		assert.EqualValues(t, 3, engine.vms.Load())
		assert.Len(t, one[0].Machines, 3)
		assert.Equal(t, all[0].Machines, one[0].Machines)
		assert.Contains(t, strings.Join(one[0].Warnings, ""), `group "dropped"`)
	})
}
