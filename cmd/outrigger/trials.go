package main

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
)

const (
	trialTimeout = 30 * time.Second
	// warmUpTimeout is how long machines that do not answer may hold up an edit.
	warmUpTimeout = 10 * time.Second
)

// trial is a back end as an edit describes it.
type trial struct {
	groups.Backend
	settings    backendConfig
	clusterName string
}

// backendFor keeps a back end whose settings are unchanged. Another must show that it can be listed.
func (r *reloader) backendFor(ctx context.Context, wanted backendConfig, clusterName string) (groups.Backend, error) {
	if i := slices.IndexFunc(r.inForce.Backends, func(b backendConfig) bool { return reflect.DeepEqual(b, wanted) }); i >= 0 && clusterName == r.inForce.ClusterName {
		return r.backends[i], nil
	}
	// A fleet is kept from the last try: a new one would repeat a bad login until the account is
	// locked, and would never have heard from a slow BMC. The others read some files only as they connect.
	name := wanted.name()
	if last := r.onTrial[name]; !wanted.given()[0].fleet || !reflect.DeepEqual(last.settings, wanted) || last.clusterName != clusterName {
		r.endTrial(name)
		backend, err := wanted.connect(context.WithoutCancel(ctx), clusterName, r.access)
		if err != nil {
			return backend, err
		}
		r.onTrial[name] = trial{backend, wanted, clusterName}
	}
	// Until its machines have answered, the new back end would refuse writes that the old one takes.
	if prober, probes := r.onTrial[name].Provider.(providers.Prober); probes {
		warming, cancel := context.WithTimeout(ctx, warmUpTimeout)
		prober.Probe(warming)
		cancel()
	}
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	if _, err := r.onTrial[name].Provider.Groups(ctx); err != nil {
		return groups.Backend{}, fmt.Errorf("back end %s cannot be read with the new settings: %w", name, err)
	}
	return r.onTrial[name].Backend, nil
}

// endTrial closes the back end, unless it has come into force.
func (r *reloader) endTrial(name string) {
	provider := r.onTrial[name].Provider
	delete(r.onTrial, name)
	if closer, closes := provider.(io.Closer); closes && !slices.ContainsFunc(r.backends, func(used groups.Backend) bool { return used.Provider == provider }) {
		_ = closer.Close()
	}
}

func (r *reloader) endTrials() {
	for name := range r.onTrial {
		r.endTrial(name)
	}
}
