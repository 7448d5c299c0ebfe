package machinesim

import (
	"cmp"
	"maps"
	"strconv"
	"strings"
	"time"
)

// groupLabel ties a group's deployment, sets and Machines together.
const groupLabel = "machinesim/group"

// Set describes a MachineSet or MachineDeployment, and how its infrastructure behaves.
type Set struct {
	// Name is namespace/name.
	Name string
	API  API
	// Deployment makes it a MachineDeployment, which only Cluster API has.
	Deployment bool
	// Min and Max become annotations, unless Max is 0.
	Min, Max, Replicas int
	Annotations        map[string]string
	// DeletePolicy is Random, Newest or Oldest.
	DeletePolicy string
	// Cluster defaults to "sim".
	Cluster string
	// ProviderSpec is OpenShift's. It defaults to an oVirt VM of 4 CPUs and 16 GiB.
	ProviderSpec Fields
	// Capacity is the status of Cluster API's machine template, with the same default.
	Capacity map[string]string

	// A Machine gets its providerID after LaunchDelay, and its Node BootTime later.
	LaunchDelay, BootTime, DeleteTime time.Duration
	// LaunchFailure is what Machines get in place of a providerID.
	LaunchFailure *Failure
	// BareIDs leaves ovirt:// off providerIDs, and NoIDs leaves them out altogether.
	BareIDs, NoIDs bool
	// NoNodes makes instances that never join the cluster.
	NoNodes bool
}

// Failure is an error in a Machine's status.
type Failure struct {
	Reason, Message string
	// Terminal is phase Failed. Otherwise the launch is retried.
	Terminal bool
}

// Some failures.
var (
	NoHost        = &Failure{Reason: "InsufficientResources", Message: "No available BareMetalHost found"}
	Misconfigured = &Failure{Reason: "InvalidConfiguration", Message: "the template does not exist", Terminal: true}
)

func (s *Set) split() (namespace, name string) {
	namespace, name, _ = strings.Cut(s.Name, "/")
	return namespace, name
}

func (s *Set) kind() Kind {
	if s.Deployment {
		return s.API.deployments()
	}
	return s.API.sets()
}

// AddSet makes a set whose Machines are up already.
func (c *Controller) AddSet(set Set) error {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	c.mu.Lock()
	c.sets[set.Name] = set
	c.mu.Unlock()
	namespace, name := set.split()
	if set.API != OpenShift {
		if set.Capacity == nil {
			set.Capacity = map[string]string{"cpu": "4", "memory": "16Gi"}
		}
		if err := c.Create(MachineTemplates, namespace, name, Fields{"status": Fields{"capacity": set.Capacity}}); err != nil {
			return err
		}
	}
	owner, err := c.create(set.kind(), namespace, name, set.manifest())
	if err == nil && set.Deployment {
		owner, err = c.createChildSet(set.API, owner, set.Replicas)
	}
	for i := 0; i < set.Replicas && err == nil; i++ {
		err = c.createMachine(set, owner, true)
	}
	return err
}

func (s *Set) manifest() Fields {
	_, name := s.split()
	cluster, labels, annotations := cmp.Or(s.Cluster, "sim"), Fields{groupLabel: name}, map[string]string{}
	if s.Max > 0 {
		annotations[s.API.Group+"/cluster-api-autoscaler-node-group-min-size"] = strconv.Itoa(s.Min)
		annotations[s.API.Group+"/cluster-api-autoscaler-node-group-max-size"] = strconv.Itoa(s.Max)
	}
	maps.Copy(annotations, s.Annotations)
	metadata, spec := Fields{"annotations": annotations}, Fields{"replicas": s.Replicas, "selector": Fields{"matchLabels": labels}}
	var machine Fields
	if s.API == OpenShift {
		metadata["labels"] = Fields{"machine.openshift.io/cluster-api-cluster": cluster}
		value := s.ProviderSpec
		if value == nil {
			value = Fields{"kind": "OvirtMachineProviderSpec", "template_name": "rhcos", "cpu": Fields{"sockets": 2, "cores": 2, "threads": 1}, "memory_mb": 16384, "os_disk": Fields{"size_gb": 120}}
		}
		machine = Fields{"providerSpec": Fields{"value": value}}
	} else {
		ref := Fields{"apiGroup": MachineTemplates.Group}
		if s.API == ClusterAPIv1beta1 {
			ref = Fields{"apiVersion": MachineTemplates.apiVersion()}
		}
		spec["clusterName"] = cluster
		machine = Fields{"clusterName": cluster, "bootstrap": Fields{"dataSecretName": name}, "infrastructureRef": with(ref, Fields{"kind": MachineTemplates.Kind, "name": name})}
	}
	spec["template"] = Fields{"metadata": Fields{"labels": labels}, "spec": machine}
	return Fields{"metadata": metadata, "spec": spec}
}

// with returns a shallow copy of base with more laid on top.
func with(base, more Fields) Fields {
	all := Fields{}
	maps.Copy(all, base)
	maps.Copy(all, more)
	return all
}

func (c *Controller) set(group string) Set {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sets[group]
}

// setOf finds the description of an object's group.
func (c *Controller) setOf(o *object) Set {
	return c.set(o.GetNamespace() + "/" + cmp.Or(o.GetLabels()[groupLabel], o.GetName()))
}
