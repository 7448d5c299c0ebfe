package rig

import (
	"context"
	"time"

	"github.com/outrigger-autoscaler/outrigger/server/groups"
)

const reloadRetry = 15 * time.Second

// Config is the part of a server's config file that can be edited.
type Config struct {
	Polling  groups.Polling
	Steering []groups.Steering
	// Max replaces the maximum of the groups that it names. MachineSets have theirs in the cluster.
	Max map[string]int
}

// Edit gives the server's instances, running or yet to start, another config. Each connects to its site anew.
func (s *Server) Edit(config Config) {
	s.config.Store(&config)
	for _, instance := range s.instances {
		select {
		case instance.edited <- struct{}{}:
		default:
		}
	}
}

func (c Config) max(group string) *int {
	if most, edited := c.Max[group]; edited {
		return &most
	}
	return nil
}

// reload puts each edit in force, and tries again one that is refused.
func (p *Process) reload(ctx context.Context, manager *groups.Manager, load func() (groups.Config, error)) {
	for retry := (<-chan time.Time)(nil); ; {
		select {
		case <-ctx.Done():
			return
		case <-p.edited:
		case <-retry:
		}
		if config, err := load(); err != nil {
			manager.RefuseConfig(err)
			retry = time.After(reloadRetry)
		} else {
			manager.Reconfigure(config)
		}
	}
}
