// Package ovirt scales groups of VMs on an oVirt, RHV or OLVM engine.
package ovirt

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/fleet"
)

const scheme = "ovirt://"

// engine is a fleet.Fleet of VMs.
type engine struct {
	api *client
	// clusterName, and prefix with a group's name, are what our marks say.
	clusterName, prefix string
	groups              map[string]*GroupConfig
	names               []string
	catalogue           atomic.Pointer[catalogue]
	// warnings are those of the last whole listing, by group.
	warnings atomic.Pointer[map[string][]string]
}

// Connect checks what it can without the engine, which may be down. The cluster may be nil.
func Connect(_ context.Context, settings Config, clusterName, prefix string, cluster providers.Cluster) (providers.Provider, error) {
	if clusterName == "" {
		return nil, errors.New("clusterName is required: it is written on each VM, to tell this cluster's from all others")
	}
	if strings.ContainsFunc(clusterName+prefix, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }) {
		return nil, errors.New("clusterName and prefix are written on each VM as single words, so they must have no spaces")
	}
	e := &engine{api: newClient(settings), clusterName: clusterName, prefix: prefix, groups: map[string]*GroupConfig{}}
	_, passwordErr := settings.password()
	_, caErr := settings.transport()
	errs := []error{passwordErr, caErr}
	for _, group := range settings.Groups {
		e.groups[group.Name], e.names = &group, append(e.names, group.Name)
		if _, err := group.render("name", scheme+"id"); err != nil {
			errs = append(errs, fmt.Errorf("group %s: %w", group.Name, err))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return fleet.New(e, fleet.Options{Name: "ovirt/" + prefix, Pools: e.names, Pace: settings.Pace, Cluster: cluster}), nil
}
