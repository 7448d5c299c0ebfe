package main

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/outrigger-autoscaler/outrigger/internal/textfile"
	"github.com/outrigger-autoscaler/outrigger/server"
	"github.com/outrigger-autoscaler/outrigger/server/cluster"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
)

const (
	// The file is read, not watched: Kubernetes swaps a link two folders up.
	reloadInterval = time.Second
	// An edit that was refused is tried again, since the fault may be in a Secret or the infrastructure.
	reloadRetry = 15 * time.Second
)

// reloader puts edits of the config file in force, whole or not at all.
type reloader struct {
	flags    *configFlags
	inForce  *config
	backends []groups.Backend
	access   cluster.Access
	tls      *server.TLS
	log      *zap.Logger
	// onTrial are the back ends that are connected and not yet in force, by name.
	onTrial map[string]trial
}

func (r *reloader) run(ctx context.Context, manager *groups.Manager) {
	defer r.endTrials()
	var seen, tried string
	var refusal error
	var retryAt time.Time
	for ticks := time.Tick(reloadInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		// Only a text that is seen twice counts, since half of a file may be valid too.
		text, err := textfile.Read(r.flags.file)
		all := text
		for _, backend := range r.inForce.Backends {
			all += backend.readCredentials()
		}
		steady := all == seen
		if seen = all; !steady || all == tried && (refusal == nil || time.Now().Before(retryAt)) {
			continue
		}
		if err == nil {
			err = r.apply(ctx, manager, text)
		}
		if err != nil && ctx.Err() == nil && (refusal == nil || err.Error() != refusal.Error()) {
			r.log.Error("keeping the last good config", zap.Error(err))
			manager.RefuseConfig(err)
		}
		tried, refusal, retryAt = all, err, time.Now().Add(reloadRetry)
	}
}

func (r *reloader) apply(ctx context.Context, manager *groups.Manager, text string) error {
	edited, err := r.flags.parse(text)
	if err != nil {
		return err
	}
	if err := errors.Join(r.inForce.checkEdit(edited), edited.TLS.Check()); err != nil {
		return err
	}
	backends := make([]groups.Backend, len(edited.Backends))
	for i, wanted := range edited.Backends {
		if backends[i], err = r.backendFor(ctx, wanted, edited.ClusterName); err != nil {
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
	r.endTrials()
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
