package main

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
)

// slowRack has machines that answer only if they are waited for, and one that never does.
type slowRack struct {
	providers.Provider
	heard bool
}

func (r *slowRack) Probe(ctx context.Context) {
	<-ctx.Done()
	r.heard = true
}

func (*slowRack) Groups(ctx context.Context, _ ...string) ([]providers.Group, error) {
	return nil, ctx.Err()
}

func TestAnEditWaitsAWhileForSlowMachines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wanted, rack := backendConfig{BareMetal: &baremetal.Config{}}, &slowRack{}
		r := &reloader{inForce: &config{}, onTrial: map[string]trial{wanted.name(): {Backend: groups.Backend{Provider: rack}, settings: wanted}}}
		_, err := r.backendFor(t.Context(), wanted, "")
		require.NoError(t, err)
		require.True(t, rack.heard)
	})
}
