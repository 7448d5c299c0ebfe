package baremetal_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal/redfishsim"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

var errKilled = errors.New("killed")

// doomed lets a process make some changes to the BMCs and the cluster. It dies
// with the last of them, before it hears the answer.
type doomed struct {
	providers.Cluster
	sim  *redfishsim.Sim
	left atomic.Int32
}

func (d *doomed) dead() bool { return d.left.Load() <= 0 }

func (d *doomed) change(change func() error) error {
	left := d.left.Add(-1)
	if left < 0 {
		return errKilled
	}
	if err := change(); left > 0 {
		return err
	}
	return errKilled
}

func (d *doomed) Save(ctx context.Context, key string, record providers.Record) error {
	return d.change(func() error { return d.Cluster.Save(ctx, key, record) })
}

func (d *doomed) SetProviderID(ctx context.Context, node *corev1.Node, providerID string) error {
	return d.change(func() error { return d.Cluster.SetProviderID(ctx, node, providerID) })
}

func (d *doomed) DeleteNode(ctx context.Context, node *corev1.Node) error {
	return d.change(func() error { return d.Cluster.DeleteNode(ctx, node) })
}

func (d *doomed) RoundTrip(request *http.Request) (reply *http.Response, err error) {
	send := func() (err error) {
		reply, err = d.sim.RoundTrip(request) //nolint:bodyclose // it is passed on
		return err
	}
	if request.Method == http.MethodPost {
		err = d.change(send)
	} else {
		err = send()
	}
	if err != nil {
		return nil, err
	}
	return reply, nil
}

// killAtEachStep runs a write in a process that dies at its first change, then at its second, and so on.
func killAtEachStep(t *testing.T, leastSteps int32, host redfishsim.Host, faults redfishsim.Faults, write func(*site, *servertest.Server), check func(*testing.T, *site, int)) {
	for steps, died := int32(1), true; died; steps++ {
		t.Run(fmt.Sprint("at step ", steps), func(t *testing.T) {
			died = false
			onSite(t, func(t *testing.T, s *site) {
				s.add(host)
				s.addOff("spare")
				s.SetFaults(host.Name, faults)
				living, d := s.cluster, &doomed{Cluster: s.cluster, sim: s.Sim}
				d.left.Store(1000)
				s.cluster, s.transport = d, d
				server := s.serve()
				server.Pass(settleTime)
				d.left.Store(steps)
				write(s, server)
				for second := 0; second < 300 && !d.dead(); second++ {
					server.Pass(time.Second)
				}
				server.Stop()
				if died = d.dead(); !died {
					require.Greater(t, steps, leastSteps)
				}

				s.cluster, s.transport = living, s.Sim
				server = s.serve()
				target := server.Target(rack)
				server.Pass(5 * time.Minute)
				assert.Equal(t, target, server.Target(rack))
				assert.Len(t, server.Instances(rack), target)
				assert.Empty(t, s.State("spare").Resets)
				check(t, s, target)
			})
		})
	}
}

func TestAPowerOnSurvivesAKillAtEachStep(t *testing.T) {
	for name, vendor := range map[string]redfishsim.Vendor{"Dell": redfishsim.Dell, "iLO 4": redfishsim.ILO4} {
		t.Run(name, func(t *testing.T) {
			host := redfishsim.Host{Name: "a", Vendor: vendor, PowerOnTime: 5 * time.Second, BootTime: time.Minute}
			killAtEachStep(t, 5, host, redfishsim.Faults{}, func(_ *site, server *servertest.Server) {
				_ = server.Increase(rack, 1) // it fails if the process dies first
			}, func(t *testing.T, s *site, target int) {
				assert.Equal(t, 1, target)
				assert.Equal(t, []string{"a"}, s.poweredOn())
				assert.Equal(t, 1, s.State("a").Boots)
				assert.Equal(t, id("a"), s.nodes.Node("a").Spec.ProviderID)
			})
		})
	}
}

func TestAPowerOffSurvivesAKillAtEachStep(t *testing.T) {
	for name, faults := range map[string]redfishsim.Faults{"graceful": {}, "forced": {IgnoreShutdown: true}, "replies lost": {LoseReplies: true}} {
		for vendorName, vendor := range vendors {
			t.Run(name+" on "+vendorName, func(t *testing.T) {
				host := redfishsim.Host{Name: "a", Vendor: vendor, On: true, ShutdownTime: 20 * time.Second}
				killAtEachStep(t, 4, host, faults, func(s *site, server *servertest.Server) {
					s.drain("a")
					_ = server.Delete(rack, id("a")) // it fails if the process dies first
				}, func(t *testing.T, s *site, target int) {
					assert.Zero(t, target)
					assert.Empty(t, s.poweredOn())
					assert.Equal(t, 1, s.State("a").Boots)
					assert.Nil(t, s.nodes.Node("a"))
				})
			})
		}
	}
}
