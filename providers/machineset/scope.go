package machineset

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// machineAPI is one of the two families of kinds.
type machineAPI struct {
	group string
	// marks are the annotations that put a Machine first in line when its set shrinks.
	marks []string
}

var (
	openShift  = &machineAPI{"machine.openshift.io", []string{"machine.openshift.io/delete-machine", "machine.openshift.io/cluster-api-delete-machine"}}
	clusterAPI = &machineAPI{"cluster.x-k8s.io", []string{"cluster.x-k8s.io/delete-machine"}}
)

func (a *machineAPI) isMark(key string) bool { return slices.Contains(a.marks, key) }

// mark gives the annotation that marks the Machine, if any. OpenShift ignores one with no value.
func (a *machineAPI) mark(m *machine) string {
	for _, key := range a.marks {
		if value, has := m.Annotations[key]; has && (value != "" || a != openShift) {
			return key
		}
	}
	return ""
}

// scope is one API in one namespace, or in all. Scopes fail separately.
type scope struct {
	api       *machineAPI
	namespace string
	sets      *feed[set, *set]
	machines  *feed[machine, *machine]
	// Only Cluster API has deployments, and only OpenShift autoscalers.
	deployments *feed[set, *set]
	autoscalers *feed[autoscaler, *autoscaler]

	feeds []interface {
		await(context.Context)
		health() health
	}
}

func newScope(w *watches, api *machineAPI, namespace string) *scope {
	of := func(group, kind string) source { return source{schema.GroupKind{Group: group, Kind: kind}, namespace} }
	s := &scope{api: api, namespace: namespace, sets: follow[set](w, of(api.group, "MachineSet")), machines: follow[machine](w, of(api.group, "Machine"))}
	if api == openShift {
		s.autoscalers = follow[autoscaler](w, of("autoscaling.openshift.io", "MachineAutoscaler"))
		s.feeds = append(s.feeds, s.sets, s.machines, s.autoscalers)
	} else {
		s.deployments = follow[set](w, of(api.group, "MachineDeployment"))
		s.feeds = append(s.feeds, s.sets, s.machines, s.deployments)
	}
	return s
}

func (s *scope) String() string { return cmp.Or(s.namespace, "*") + "/*." + s.api.group }

// health is served if the sets and their Machines have been listed, and all else that the cluster has.
func (s *scope) health(ctx context.Context) health {
	var whole health
	incomplete := false
	for _, f := range s.feeds {
		f.await(ctx)
		part := f.health()
		whole.err = cmp.Or(whole.err, part.err)
		incomplete = incomplete || !part.served && part.err != nil
	}
	whole.served = !incomplete && s.sets.health().served && s.machines.health().served
	return whole
}

// pools gives each object that owns a count, with no Machines yet. A deployment's sets follow its count.
func (s *scope) pools() []*pool {
	var pools []*pool
	deployments := map[types.UID]*pool{}
	if s.deployments != nil {
		for _, d := range s.deployments.all() {
			deployments[d.UID] = &pool{scope: s, set: d, isDeployment: true}
			pools = append(pools, deployments[d.UID])
		}
	}
	for _, child := range s.sets.all() {
		if parent := deployments[child.controller()]; parent != nil {
			parent.sets = append(parent.sets, child)
		} else if !s.belongsToDeployment(child) {
			pools = append(pools, &pool{scope: s, set: child, sets: []*set{child}})
		}
	}
	return pools
}

// belongsToDeployment matters because a deployment's annotations, bounds included, are copied to its sets.
func (s *scope) belongsToDeployment(child *set) bool {
	return s.api == clusterAPI && (child.controller() != "" || child.Labels["cluster.x-k8s.io/deployment-name"] != "")
}

// autoscalersBySet leaves out those being deleted, whose finalizer stays for ever once their operator is gone.
func (s *scope) autoscalersBySet() map[string][]*autoscaler {
	if s.autoscalers == nil {
		return nil
	}
	bySet := map[string][]*autoscaler{}
	for _, a := range s.autoscalers.all() {
		target := a.Spec.ScaleTargetRef
		if a.DeletionTimestamp == nil && strings.EqualFold(target.Kind, "MachineSet") && !strings.HasPrefix(target.APIVersion, clusterAPI.group) {
			id := a.Namespace + "/" + target.Name
			bySet[id] = append(bySet[id], a)
		}
	}
	return bySet
}
