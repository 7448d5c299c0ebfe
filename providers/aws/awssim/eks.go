package awssim

import (
	"fmt"
	"net/http"
)

// Nodegroup is an EKS managed node group. Its Auto Scaling group is added separately.
type Nodegroup struct {
	Labels       map[string]string `json:"labels,omitempty"`
	Tags         map[string]string `json:"tags,omitempty"`
	Taints       []NodegroupTaint  `json:"taints,omitempty"`
	CapacityType string            `json:"capacityType,omitempty"`
	Version      string            `json:"version,omitempty"`
}

// NodegroupTaint has its effect as EKS spells it, such as NO_SCHEDULE.
type NodegroupTaint struct {
	Key    string  `json:"key"`
	Value  *string `json:"value,omitempty"`
	Effect string  `json:"effect"`
}

type nodegroupKey struct{ cluster, name string }

// AddNodegroup creates or replaces a managed node group.
func (s *Sim) AddNodegroup(cluster, name string, nodegroup Nodegroup) {
	defer s.lock()()
	s.nodegroups[nodegroupKey{cluster, name}] = nodegroup
}

func (s *Sim) describeNodegroup(p params) (body, *refusal) {
	key := nodegroupKey{p.Get("cluster"), p.Get("nodegroup")}
	nodegroup, ok := s.nodegroups[key]
	if !ok {
		return nil, &refusal{http.StatusNotFound, "ResourceNotFoundException", fmt.Sprintf("No node group found for name: %s.", key.name)}
	}
	return func(d *document) {
		d.json(map[string]any{"nodegroup": struct {
			Nodegroup
			Cluster string `json:"clusterName"`
			Name    string `json:"nodegroupName"`
			Status  string `json:"status"`
		}{nodegroup, key.cluster, key.name, "ACTIVE"}})
	}, nil
}
