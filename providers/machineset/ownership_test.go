package machineset_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/outrigger-autoscaler/outrigger/providers/machineset"
	"github.com/outrigger-autoscaler/outrigger/providers/machineset/machinesim"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

func (c cluster) addNodeOf(namespace, clusterName string) {
	c.must(c.Create(machinesim.Nodes, "", "node", fields{"metadata": fields{"annotations": fields{
		"cluster.x-k8s.io/cluster-namespace": namespace, "cluster.x-k8s.io/cluster-name": clusterName,
	}}}))
}

func TestAnotherClustersSetsAreNotOffered(t *testing.T) {
	for name, test := range map[string]struct {
		node, clusterName string
		namespaces, want  []string
		reason            string
	}{
		"nothing says which":          {reason: "give --cluster-name=prod"},
		"being alone proves nothing":  {namespaces: []string{"b"}, reason: "give --cluster-name=prod"},
		"a Node says":                 {node: "a", want: []string{"a/prod"}, reason: "the Nodes here to a/prod"},
		"the name says":               {clusterName: "test", want: []string{"a/test"}, reason: "--cluster-name is test"},
		"the name is in two places":   {clusterName: "prod", reason: "machineset.namespaces"},
		"the name and the namespace":  {clusterName: "prod", namespaces: []string{"b"}, want: []string{"b/prod"}},
		"the name and a Node":         {clusterName: "prod", node: "b", want: []string{"b/prod"}},
		"the name and Nodes disagree": {clusterName: "test", node: "b", reason: "--cluster-name is test"},
	} {
		t.Run(name, func(t *testing.T) {
			inClusterAPI(t, func(t *testing.T, c cluster) {
				for _, id := range []string{"a/prod", "a/test", "b/prod"} {
					c.add(machinesim.Set{Name: id, Cluster: id[2:], Deployment: true, Max: 3, Replicas: 1})
				}
				if test.node != "" {
					c.addNodeOf(test.node, "prod")
				}
				s := servertest.Serve(t, c.backend(machineset.Config{Namespaces: test.namespaces}, test.clusterName))
				assert.Equal(t, test.want, slices.Sorted(maps.Keys(s.Bounds())))
				assert.Contains(t, ignored(s, "b/prod"), test.reason)
			})
		})
	}
}

func TestTheFirstNodeShowsWhichClusterThisIs(t *testing.T) {
	inClusterAPI(t, func(t *testing.T, c cluster) {
		c.add(machinesim.Set{Name: workers, Max: 3})
		s := servertest.Serve(t, c.backend(machineset.Config{}, ""))
		assert.Empty(t, s.Bounds())
		c.addNodeOf(namespace, "sim")
		s.Pass(6 * time.Minute)
		assert.Contains(t, s.Bounds(), workers)
	})
}

func TestSettingsThatCannotWork(t *testing.T) {
	_, err := machineset.Connect(t.Context(), machineset.Config{}, "", nil)
	assert.ErrorContains(t, err, "give --kubeconfig")
	_, err = machineset.Connect(t.Context(), machineset.Config{Kubeconfig: t.TempDir() + "/absent"}, "", nil)
	assert.ErrorContains(t, err, "machineset.kubeconfig")

	named := []machineset.GroupConfig{{Name: "a/b"}, {Name: "a/b"}}
	for message, settings := range map[string]interface{ Validate() error }{
		`"*" is not a namespace`:    &machineset.Config{Namespaces: []string{"*"}},
		`"a" is named twice`:        &machineset.Config{Namespaces: []string{"a", "a"}},
		`"a/b" is named twice`:      &machineset.Config{Groups: named},
		"in none of the namespaces": &machineset.Config{Namespaces: []string{"b"}, Groups: named[:1]},
		"namespace/name":            &machineset.GroupConfig{Name: "worker-0"},
	} {
		assert.ErrorContains(t, settings.Validate(), message)
	}
}
