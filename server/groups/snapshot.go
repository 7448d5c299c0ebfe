package groups

import (
	"time"

	"github.com/outrigger-autoscaler/outrigger/internal/providerid"
	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server/identity"
)

func madeUp(node *pb.ExternalGrpcNode) bool {
	_, has := node.GetAnnotations()[pb.MadeUpAnnotation]
	return has
}

// Snapshot is the state of every group at one moment. It never changes.
type Snapshot struct {
	// Err is set until there is a state to serve.
	Err error
	// Partial is set while some back end has never been listed.
	Partial error
	// Superseded is closed once there is a newer snapshot.
	Superseded chan struct{}
	Backends   []BackendView
	Views      []*View // by id
	NodeGroups *pb.NodeGroupsResponse
	// GPUs is the convention of the first back end that has one: the protocol has room for one label.
	GPUs providers.GPUs

	DryRun bool
	// ConfigProblem is why the latest edit was refused, and Warnings what is amiss with the config in force.
	ConfigProblem *Problem
	Warnings      []string

	byID   map[string]*View
	owners map[string][]owner // by providerid.ID.Name
	// byNodeName gives the group of a Node that a back end ties to a machine. It serves those whose providerID does not.
	byNodeName map[string]string
	nodes      *identity.Nodes
}

// BackendView is a back end's health.
type BackendView struct {
	Name     string
	ListedAt time.Time
	Failure  *Problem
	// Ignored gives the reason for each group that is not offered.
	Ignored map[string]string

	backend    *backend
	listedFrom uint64
}

type owner struct {
	machine providerid.ID
	group   string
}

// Group finds a group by its id.
func (s *Snapshot) Group(id string) (*View, error) {
	switch view := s.byID[id]; {
	case id == "":
		return nil, providers.Errorf(providers.ErrInvalid, "id: a group's id is required")
	case s.Err != nil:
		return nil, s.Err
	case view != nil:
		return view, nil
	case s.Partial != nil:
		return nil, s.Partial
	}
	return nil, providers.Errorf(providers.ErrNotFound, "there is no group %.300q", id)
}

// Owner finds the group of a machine or a slot. It is nil if there is none, or more than one.
func (s *Snapshot) Owner(providerID string) *View {
	if group, isSlot := slotGroup(providerID); isSlot {
		return s.byID[group]
	}
	id := providerid.Parse(providerID)
	var found *View
	for _, candidate := range s.owners[id.Name] {
		if candidate.machine.Same(id) {
			if found != nil {
				return nil
			}
			found = s.byID[candidate.group]
		}
	}
	return found
}

// Lookup is Owner for the autoscaler's question about a node, which shows that the Node exists if the caller is trusted.
func (s *Snapshot) Lookup(node *pb.ExternalGrpcNode, trusted bool) *View {
	providerID := node.GetProviderID()
	view := s.Owner(providerID)
	if view == nil {
		if group, tied := s.byNodeName[node.GetName()]; tied && s.nodes.Called(node.GetName()).ProviderID == providerID {
			return s.byID[group]
		}
		return nil
	}
	if _, isSlot := slotGroup(providerID); trusted && !isSlot && !madeUp(node) {
		s.nodes.Saw(providerid.Parse(providerID), providerID, node.GetName())
	}
	return view
}

// Node returns the member's Node, or nil.
func (s *Snapshot) Node(member *Member) *identity.Node {
	return s.nodes.OfOr(member.ID, member.nodeName)
}

// NodesVersion changes whenever Node may have a different answer.
func (s *Snapshot) NodesVersion() uint64 { return s.nodes.Version() }
