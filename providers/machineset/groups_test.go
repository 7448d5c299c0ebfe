package machineset_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/outrigger-autoscaler/outrigger/providers/machineset"
	"github.com/outrigger-autoscaler/outrigger/providers/machineset/machinesim"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

func (c cluster) addAutoscaler(name, apiVersion string, least, most int) {
	c.must(c.Create(machinesim.MachineAutoscalers, namespace, name, fields{"spec": fields{
		"minReplicas": least, "maxReplicas": most, "scaleTargetRef": fields{"apiVersion": apiVersion, "kind": "MachineSet", "name": "workers"},
	}}))
}

func TestBoundsApplyLive(t *testing.T) {
	inOpenShift(t, func(t *testing.T, c cluster) {
		c.add(machinesim.Set{Name: workers, Replicas: 3})
		s, node := c.serve(), c.Machines(workers)[0]
		expect := func(want map[string][2]int) {
			t.Helper()
			s.Pass(time.Second)
			require.Equal(t, want, s.Bounds())
			require.Equal(t, len(want) > 0, s.Owner(node) == workers)
		}
		expect(map[string][2]int{})
		c.annotate(workers, fields{minSize: " 1 ", maxSize: "4\n"})
		expect(map[string][2]int{workers: {1, 4}})
		c.addAutoscaler("a", "cluster.k8s.io/v1alpha1", 3, 6)
		expect(map[string][2]int{workers: {3, 6}})
		c.addAutoscaler("b", "", 1, 9)
		expect(map[string][2]int{workers: {3, 3}})
		assert.Contains(t, s.GroupStatus(workers).GetFrozenReason(), "a and b both target it")
		c.must(c.Delete(machinesim.MachineAutoscalers, namespace, "a"))
		expect(map[string][2]int{workers: {1, 9}})

		// What the operator leaves behind: its copy of the bounds, and a finalizer that nobody removes.
		c.annotate(workers, fields{"autoscaling.openshift.io/machineautoscaler": namespace + "/b"})
		c.must(c.Patch(machinesim.MachineAutoscalers, namespace, "b", fields{"metadata": fields{"finalizers": []string{"machinetarget.autoscaling.openshift.io"}}}))
		c.must(c.Delete(machinesim.MachineAutoscalers, namespace, "b"))
		expect(map[string][2]int{})
	})
}

func TestABadSetIsFrozenAlone(t *testing.T) {
	for reason, annotations := range map[string]fields{
		`"many" is not a whole number`:       {maxSize: "many"},
		`"-1" is not a whole number`:         {minSize: "-1"},
		`"3000000000" is not a whole number`: {maxSize: "3000000000"},
		"minimum (7) must be":                {minSize: "7"},
		"no annotation " + maxSize:           {maxSize: nil},
		`taint effect "Nope"`:                {capacity + "taints": "a=b:Nope"},
	} {
		inOpenShift(t, func(t *testing.T, c cluster) {
			c.add(machinesim.Set{Name: workers, Max: 5, Replicas: 2})
			c.add(machinesim.Set{Name: other, Max: 5})
			c.annotate(workers, annotations)
			s := c.serve()
			assert.Contains(t, s.GroupStatus(workers).GetFrozenReason(), reason)
			assert.Equal(t, map[string][2]int{workers: {2, 2}, other: {0, 5}}, s.Bounds())
			assert.Len(t, s.Running(workers), 2)
			assert.NoError(t, s.Increase(other, 1))
		})
	}
}

func TestBothAPIsAreServedInTheChosenNamespaces(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t, machinesim.OpenShift, machinesim.ClusterAPIv1beta2)
		for _, set := range []machinesim.Set{
			{Name: "a/openshift"}, {Name: "c/elsewhere"}, {Name: "a/mirror"}, {Name: "a/twin"},
			{Name: "a/capi", API: machinesim.ClusterAPIv1beta2, Deployment: true},
			{Name: "a/twin", API: machinesim.ClusterAPIv1beta2},
			{Name: "a/paused", API: machinesim.ClusterAPIv1beta2, Annotations: map[string]string{"cluster.x-k8s.io/paused": ""}},
		} {
			set.Max = 2
			c.add(set)
		}
		c.must(c.PatchSet("a/mirror", fields{"spec": fields{"authoritativeAPI": "ClusterAPI"}}))
		s := servertest.Serve(t, c.backend(machineset.Config{Namespaces: []string{"a", "b"}}, "sim"))
		assert.Equal(t, map[string][2]int{"a/openshift": {0, 2}, "a/capi": {0, 2}, "a/twin": {0, 0}}, s.Bounds())
		assert.Contains(t, ignored(s, "a/paused"), "paused")
	})
}

func TestAnAPIThatMayNotBeReadHidesNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t, machinesim.OpenShift, machinesim.ClusterAPIv1beta2)
		c.add(machinesim.Set{Name: workers, Max: 2})
		c.Deny("list", "machinedeployments")
		c.Deny("watch", "machinedeployments")
		s := c.serve()
		assert.Equal(t, map[string][2]int{workers: {0, 2}}, s.Bounds())
		assert.Contains(t, ignored(s, "*/*.cluster.x-k8s.io"), "machinedeployments.cluster.x-k8s.io")
	})
}

func TestKindsThatAreInstalledLaterAreFound(t *testing.T) {
	inClusterAPI(t, func(t *testing.T, c cluster) {
		s := c.serve()
		c.Install(machinesim.OpenShift.Kinds()...)
		c.add(machinesim.Set{Name: workers, API: machinesim.OpenShift, Max: 2})
		s.Pass(6 * time.Minute)
		assert.Contains(t, s.Bounds(), workers)
	})
}

func TestReadsCostTheAPIServerNothing(t *testing.T) {
	inEachFlavour(t, 3, func(t *testing.T, c cluster, s *servertest.Server) {
		s.Pass(time.Second)
		calls := c.Calls()
		c.must(c.Scale(workers, 5))
		s.Pass(time.Second)
		assert.Equal(t, 5, s.Target(workers))
		s.Pass(4 * time.Minute)
		assert.Len(t, s.Running(workers), 5)
		assert.Equal(t, calls, c.Calls())
	})
}

func TestALostReplyDoesNotRaiseTheCountTwice(t *testing.T) {
	inEachFlavour(t, 1, func(t *testing.T, c cluster, s *servertest.Server) {
		c.once(setsCount, func() machinesim.Fault { return machinesim.LostReply })
		servertest.RequireCode(t, codes.Unavailable, s.Increase(workers, 2))
		s.Pass(time.Minute)
		assert.Equal(t, 3, s.Target(workers))
		assert.Len(t, c.machines(workers), 3)
	})
}
