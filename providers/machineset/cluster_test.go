package machineset_test

import (
	"cmp"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers/machineset"
	"github.com/outrigger-autoscaler/outrigger/providers/machineset/machinesim"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

const (
	namespace = "machines"
	workers   = namespace + "/workers"
	other     = namespace + "/other"

	capacity = "capacity.cluster-autoscaler.kubernetes.io/"
	minSize  = "machine.openshift.io/cluster-api-autoscaler-node-group-min-size"
	maxSize  = "machine.openshift.io/cluster-api-autoscaler-node-group-max-size"
)

type fields = machinesim.Fields

// cluster is a simulator whose faults fail the test.
type cluster struct {
	*machinesim.Sim
	t   *testing.T
	api machinesim.API
}

// newCluster gives sets the first API unless they name another.
func newCluster(t *testing.T, apis ...machinesim.API) cluster {
	sim, err := machinesim.New(apis...)
	require.NoError(t, err)
	t.Cleanup(sim.Close)
	return cluster{sim, t, apis[0]}
}

func inOpenShift(t *testing.T, test func(*testing.T, cluster)) {
	synctest.Test(t, func(t *testing.T) { test(t, newCluster(t, machinesim.OpenShift)) })
}

func inClusterAPI(t *testing.T, test func(*testing.T, cluster)) {
	synctest.Test(t, func(t *testing.T) { test(t, newCluster(t, machinesim.ClusterAPIv1beta2)) })
}

// inEachFlavour starts with the group workers, of 0 to 20 Machines.
func inEachFlavour(t *testing.T, replicas int, test func(*testing.T, cluster, *servertest.Server)) {
	for name, set := range flavours {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := newCluster(t, set.API)
				set.Name, set.Max, set.Replicas, set.LaunchDelay, set.BootTime, set.DeleteTime = workers, 20, replicas, 10*time.Second, 10*time.Second, 10*time.Second
				c.add(set)
				test(t, c, c.serve())
			})
		})
	}
}

func (c cluster) must(err error) {
	c.t.Helper()
	require.NoError(c.t, err)
}

func (c cluster) add(set machinesim.Set) {
	set.API = cmp.Or(set.API, c.api)
	c.must(c.AddSet(set))
}

func (c cluster) backend(settings machineset.Config, clusterName string) groups.Backend {
	provider, err := machineset.Connect(c.t.Context(), settings, clusterName, c.Config())
	c.must(err)
	return groups.Backend{Name: "machineset", Provider: provider, GPUs: machineset.GPUs}
}

func (c cluster) Backend() groups.Backend { return c.backend(machineset.Config{}, "sim") }

func (c cluster) serve() *servertest.Server { return servertest.Serve(c.t, c.Backend()) }

func (c cluster) machines(group string) []machinesim.Machine {
	machines, err := c.Sim.Machines(group)
	c.must(err)
	return machines
}

func (c cluster) Machines(group string) (ids []string) {
	for _, m := range c.machines(group) {
		if !m.Deleting && m.ProviderID != "" {
			ids = append(ids, m.ProviderID)
		}
	}
	return ids
}

func (c cluster) replicas(group string) int {
	count, _, err := c.Count(group)
	c.must(err)
	return count
}

func (c cluster) annotate(group string, annotations fields) {
	c.must(c.PatchSet(group, fields{"metadata": fields{"annotations": annotations}}))
}

// settlesTo lets time pass, and checks that exactly these Machines remain with nothing left on them or their set.
func (c cluster) settlesTo(s *servertest.Server, want []machinesim.Machine) {
	c.t.Helper()
	s.Pass(2 * time.Minute)
	assert.ElementsMatch(c.t, want, c.machines(workers))
	count, annotations, err := c.Count(workers)
	c.must(err)
	assert.Equal(c.t, len(want), count)
	assert.Equal(c.t, len(want), s.Target(workers))
	assert.NotContains(c.t, annotations, "outrigger/removing-v1")
}

// ignored gives the reason why a set is not offered, as it was last logged.
func ignored(s *servertest.Server, group string) (reason string) {
	for _, entry := range s.Logs.FilterMessage("ignoring a group").All() {
		if entry.ContextMap()["group"] == group {
			reason, _ = entry.ContextMap()["reason"].(string)
		}
	}
	return reason
}
