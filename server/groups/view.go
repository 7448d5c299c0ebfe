package groups

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/outrigger-autoscaler/outrigger/internal/providerid"
	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server/identity"
	"github.com/outrigger-autoscaler/outrigger/server/template"
)

const (
	classOutOfCapacity = 1
	classOther         = 99
)

// NoGrowthPrefix begins the warning that says why a group may not grow.
const NoGrowthPrefix = "may not grow: "

// View is one group as it is served. It never changes.
type View struct {
	Backend   string
	NodeGroup *pb.NodeGroup
	Target    int32
	Members   []Member
	Declared  providers.Declared
	// ScheduledMin is zero unless a schedule holds now.
	ScheduledMin int

	Template      template.Template
	TemplateBytes []byte

	ReadAt    time.Time
	Stale     bool
	Frozen    string
	Warnings  []string
	LastError *Problem

	group *group
	muted int
}

// Paused reports whether the group is frozen only because the operator asked.
func (v *View) Paused() bool { return v.Frozen == pausedReason }

// Member is a machine or an unfilled slot.
type Member struct {
	ID          providerid.ID
	Placeholder bool
	// nodeName is the Node that the back end ties to it.
	nodeName string
	// Failure stays when Instance no longer shows it.
	Failure  *providers.Failure
	instance *pb.Instance
}

// Instance is how the member is reported, given its Node if it has one. The
// stock autoscaler deletes, undrained, an instance that shows an error or
// whose id is not byte for byte a Node's providerID.
func (m *Member) Instance(node *identity.Node) *pb.Instance {
	instance := m.instance
	if node != nil && node.ProviderID != "" && node.ProviderID != instance.GetId() {
		instance = &pb.Instance{Id: node.ProviderID, Status: instance.GetStatus()}
	}
	if instance.GetStatus().GetErrorInfo() != nil && node.Present() {
		instance = &pb.Instance{Id: instance.GetId(), Status: plainStatus[providers.Creating]}
	}
	return instance
}

var plainStatus = map[providers.State]*pb.InstanceStatus{
	providers.Running:  {InstanceState: pb.InstanceStatus_instanceRunning},
	providers.Creating: {InstanceState: pb.InstanceStatus_instanceCreating},
	providers.Deleting: {InstanceState: pb.InstanceStatus_instanceDeleting},
}

// frozenReason says why the group takes no writes, or is empty.
func (g *group) frozenReason(polling Polling) string {
	switch {
	case g.state.Err != nil:
		return g.state.Err.Error()
	case time.Since(g.readAt) <= polling.staleAfter():
		return ""
	case g.readErr != nil:
		return fmt.Sprintf("it could not be read for over %s: %v", polling.staleAfter(), g.readErr)
	}
	return fmt.Sprintf("it could not be read for over %s", polling.staleAfter())
}

func (g *group) buildView(frozen string, floor int, dryRun bool, learned *template.Learned) *View {
	state := &g.state
	v := &View{
		Backend: g.backend.Name, Target: int32(state.Target), Declared: state.Declared, ScheduledMin: floor,
		Template: template.Build(g.id, state, learned),
		ReadAt:   g.readAt, Stale: g.readErr != nil, Frozen: frozen, Warnings: slices.Clone(state.Warnings), LastError: g.lastError,
		group: g,
	}
	v.Warnings = append(v.Warnings, v.Declared.Options.DropHarmful()...)
	v.TemplateBytes, _ = v.Template.Node.Marshal() // the generated code has no failing path for a Node

	least, most := leastOf(state, floor), state.Max
	if dryRun {
		// An autoscaler drains a Node before it asks, and a drain is no dry run.
		least, most = max(least, state.Target), max(most, state.Target)
	}
	if err := noGrowth(state, v.Template); err != nil && frozen == "" {
		least, most = min(least, state.Target), state.Target
		v.Warnings = append(v.Warnings, NoGrowthPrefix+err.Error())
	}
	if state.NoShrink != nil {
		least, most = max(least, state.Target), max(most, state.Target)
		v.Warnings = append(v.Warnings, "may not shrink: "+state.NoShrink.Error())
	}
	for i, warning := range v.Warnings {
		v.Warnings[i] = asText(warning)
	}
	remarks := v.Warnings
	if frozen != "" {
		least, most = state.Target, state.Target
		remarks = []string{"frozen: " + frozen}
	} else if v.Stale {
		remarks = append([]string{"stale: " + asText(g.readErr.Error())}, remarks...)
	}
	v.NodeGroup = &pb.NodeGroup{
		Id: g.id, MinSize: int32(least), MaxSize: int32(most),
		Debug: strings.Join(append([]string{fmt.Sprintf("%s (%d:%d)", g.id, least, most)}, remarks...), "; "),
	}

	g.trackStuck(frozen != "" || state.Target <= leastOf(state, floor) || dryRun)
	v.muted = g.mutedCount()
	v.Members = make([]Member, 0, len(state.Machines)+len(g.slots))
	for _, machine := range state.Machines {
		v.Members = append(v.Members, g.member(machine))
	}
	for _, slot := range g.slots {
		member := g.member(providers.Machine{ProviderID: slot, State: providers.Creating, Failure: state.Failure})
		member.Placeholder = true
		v.Members = append(v.Members, member)
	}
	return v
}

func noGrowth(state *providers.Group, predicted template.Template) error {
	if state.NoGrowth == nil && !predicted.Sized() {
		return fmt.Errorf("nothing gives the size of its machines; declare the resources cpu and memory for %s", state.Name)
	}
	return state.NoGrowth
}

func (g *group) member(machine providers.Machine) Member {
	member := Member{
		ID:       providerid.Parse(machine.ProviderID),
		nodeName: machine.NodeName,
		instance: &pb.Instance{Id: machine.ProviderID, Status: plainStatus[machine.State]},
	}
	if failure := machine.Failure; failure != nil && machine.State == providers.Creating {
		member.Failure = &providers.Failure{Code: asText(failure.Code), Message: asText(failure.Message), OutOfCapacity: failure.OutOfCapacity}
	}
	if failure := member.Failure; failure != nil && !g.muted(machine.ProviderID) {
		info := &pb.InstanceErrorInfo{ErrorCode: failure.Code, ErrorMessage: failure.Message, InstanceErrorClass: classOther}
		if failure.OutOfCapacity {
			info.InstanceErrorClass = classOutOfCapacity
		}
		member.instance.Status = &pb.InstanceStatus{InstanceState: pb.InstanceStatus_instanceCreating, ErrorInfo: info}
	}
	return member
}
