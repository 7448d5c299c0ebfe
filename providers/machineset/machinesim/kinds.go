package machinesim

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is a kind of object in one version.
type Kind schema.GroupVersionKind

// API is a family of machine kinds in one version.
type API schema.GroupVersion

// The APIs. A cluster has at most one version of Cluster API.
var (
	OpenShift         = API{"machine.openshift.io", "v1beta1"}
	ClusterAPIv1beta1 = API{"cluster.x-k8s.io", "v1beta1"}
	ClusterAPIv1beta2 = API{"cluster.x-k8s.io", "v1beta2"}
)

// The kinds beside those of the APIs.
var (
	Nodes              = Kind{"", "v1", "Node"}
	MachineAutoscalers = Kind{"autoscaling.openshift.io", "v1beta1", "MachineAutoscaler"}
	BareMetalHosts     = Kind{"metal3.io", "v1alpha1", "BareMetalHost"}
	MachineTemplates   = Kind{"infrastructure.cluster.x-k8s.io", "v1beta1", "SimMachineTemplate"}
)

// Resource is where the kind is served.
func (k Kind) Resource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: k.Group, Version: k.Version, Resource: strings.ToLower(k.Kind) + "s"}
}

func (k Kind) apiVersion() string { return k.Resource().GroupVersion().String() }

func (a API) kind(name string) Kind { return Kind{a.Group, a.Version, name} }

func (a API) machines() Kind    { return a.kind("Machine") }
func (a API) sets() Kind        { return a.kind("MachineSet") }
func (a API) deployments() Kind { return a.kind("MachineDeployment") }

// reconciled is the kinds that the Controller looks after, owners first.
func (a API) reconciled() []Kind {
	if a == OpenShift {
		return []Kind{a.sets(), a.machines()}
	}
	return []Kind{a.deployments(), a.sets(), a.machines()}
}

// Kinds is all that a cluster with this API has.
func (a API) Kinds() []Kind {
	if a == OpenShift {
		return append(a.reconciled(), MachineAutoscalers, BareMetalHosts)
	}
	return append(a.reconciled(), MachineTemplates)
}
