package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/outrigger-autoscaler/outrigger/cmd/internal/yamlfile"
	"github.com/outrigger-autoscaler/outrigger/server"
	"github.com/outrigger-autoscaler/outrigger/server/cluster"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
)

const (
	// The file is read, not watched: Kubernetes swaps a link two folders up.
	reloadInterval = time.Second
	// An edit that was refused is tried again, since the fault may be in a Secret or the infrastructure.
	reloadRetry  = 15 * time.Second
	trialTimeout = 30 * time.Second
)

// reloader puts edits of the config file in force, whole or not at all.
type reloader struct {
	flags    *configFlags
	inForce  *config
	backends []groups.Backend
	access   cluster.Access
	tls      *server.TLS
	log      *zap.Logger
}

func (r *reloader) run(ctx context.Context, manager *groups.Manager) {
	var seen, tried []byte
	var refusal error
	var retryAt time.Time
	for ticks := time.Tick(reloadInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		// Only a text that is seen twice counts, since half of a file may be valid too.
		text, _ := yamlfile.Read(r.flags.file) // apply reports the error
		steady := bytes.Equal(text, seen)
		if seen = text; !steady || bytes.Equal(text, tried) && (refusal == nil || time.Now().Before(retryAt)) {
			continue
		}
		err := r.apply(ctx, manager)
		if err != nil && ctx.Err() == nil && (refusal == nil || err.Error() != refusal.Error()) {
			r.log.Error("keeping the last good config", zap.Error(err))
			manager.RefuseConfig(err)
		}
		tried, refusal, retryAt = text, err, time.Now().Add(reloadRetry)
	}
}

func (r *reloader) apply(ctx context.Context, manager *groups.Manager) error {
	edited, err := r.flags.load()
	if err != nil {
		return err
	}
	if err := errors.Join(r.inForce.checkEdit(edited), edited.TLS.Check()); err != nil {
		return err
	}
	var backends []groups.Backend
	for _, wanted := range edited.Backends {
		backend, err := r.backendFor(ctx, wanted, edited.ClusterName)
		if backends = append(backends, backend); err != nil {
			r.closeUnused(backends)
			return err
		}
	}
	if r.tls != nil {
		r.tls.Set(edited.TLS)
	}
	manager.Reconfigure(groups.Config{Backends: backends, Polling: edited.Polling, Steering: edited.Groups})
	if !reflect.DeepEqual(edited, r.inForce) {
		r.log.Info("the edited config is in force")
	}
	r.inForce, r.backends = edited, backends
	return nil
}

func (c *config) checkEdit(edited *config) error {
	var errs []error
	for key, same := range map[string]bool{
		"address": c.Address == edited.Address, "metricsAddress": c.MetricsAddress == edited.MetricsAddress,
		"insecure": c.Insecure == edited.Insecure, "tls": (c.TLS.CA == "") == (edited.TLS.CA == ""),
		"kubeconfig": c.Kubeconfig == edited.Kubeconfig, "leaseNamespace": c.LeaseNamespace == edited.LeaseNamespace,
	} {
		if !same {
			errs = append(errs, fmt.Errorf("%s: this change needs a restart", key))
		}
	}
	slices.SortFunc(errs, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return errors.Join(errs...)
}

// backendFor keeps a back end whose settings are unchanged. Another must show that it can be listed.
func (r *reloader) backendFor(ctx context.Context, wanted backendConfig, clusterName string) (groups.Backend, error) {
	if i := slices.IndexFunc(r.inForce.Backends, func(b backendConfig) bool { return reflect.DeepEqual(b, wanted) }); i >= 0 && clusterName == r.inForce.ClusterName {
		return r.backends[i], nil
	}
	backend, err := wanted.connect(context.WithoutCancel(ctx), clusterName, r.access)
	if err != nil {
		return groups.Backend{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	if _, err := backend.Provider.Groups(ctx); err != nil {
		return backend, fmt.Errorf("back end %s cannot be read with the new settings: %w", backend.Name, err)
	}
	return backend, nil
}

func (r *reloader) closeUnused(backends []groups.Backend) {
	for _, backend := range backends {
		closer, closes := backend.Provider.(io.Closer)
		if closes && !slices.ContainsFunc(r.backends, func(used groups.Backend) bool { return used.Provider == backend.Provider }) {
			_ = closer.Close()
		}
	}
}
