package fleet

import (
	"fmt"
	"slices"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// maxWarnings keeps a rack that has lost power from flooding the status.
const maxWarnings = 10

// group is a reading as the server takes it. The caller holds mu.
func (a *Adapter) group(r *reading) providers.Group {
	p, now := a.pools[r.Name], time.Now()
	group := r.Group
	group.Target, group.Shapes, group.Warnings = r.target(), r.shapes(), slices.Clone(group.Warnings)
	for _, m := range r.machines {
		progress := p.progress[m.ID]
		if warning := r.warning(m, progress); warning != "" {
			group.Warnings = append(group.Warnings, m.ID+" "+warning)
		}
		if !m.isMember() {
			group.Unsettled = group.Unsettled || m.Maintenance && m.stored.Goal != "" || m.tended() && a.dueStep(r, m, progress, now) != nil
			continue
		}
		member := providers.Machine{ID: m.ID, ProviderID: m.ProviderID, State: providers.Running, Shape: m.Shape.Key}
		if m.node != nil {
			if member.NodeName = m.node.Name; m.node.Spec.ProviderID != "" {
				member.ProviderID = m.node.Spec.ProviderID
			}
		}
		switch {
		case m.goal == Stopping:
			member.State = providers.Deleting
		case m.goal == Starting && m.Phase != On:
			member.State, member.Failure = providers.Creating, progress.failure(a.pace.Timeouts, now)
		}
		group.Machines = append(group.Machines, member)
		group.Working = group.Working || progress.working(now)
		group.Unsettled = group.Unsettled || m.goal != m.stored.Goal || a.dueStep(r, m, progress, now) != nil
	}
	if more := len(group.Warnings) - maxWarnings; more > 0 {
		group.Warnings = append(group.Warnings[:maxWarnings], fmt.Sprintf("and %d more warnings", more))
	}

	group.Working = group.Working || !r.Reusable && r.queued > 0 // its turn may come from another pool
	spares := len(r.spares())
	if r.Reusable {
		group.Max = max(min(group.Max, group.Target+max(spares-r.queued, 0)), group.Min)
		if r.queued > 0 && spares == 0 {
			group.Failure = &providers.Failure{Code: "NoSpareHost", Message: "no host of the group is off and free to use", OutOfCapacity: true}
		}
	}
	group.Unsettled = r.Err == nil && (group.Unsettled || a.room(r) > 0 || len(r.dropped) > 0 || len(r.freshReports()) > 0)
	return group
}

// shapes leaves out the hosts of unknown size, which would make the whole group's unknown.
func (r *reading) shapes() []providers.Shape {
	shapes := slices.Clone(r.Shapes)
	seen := map[string]bool{}
	for _, m := range r.machines {
		sized := r.reported[m.Shape.Key].Node != "" || providers.Sized(m.Shape.Capacity)
		if r.Reusable && sized && !m.Maintenance && !seen[m.Shape.Key] {
			seen[m.Shape.Key], shapes = true, append(shapes, m.Shape)
		}
	}
	for i := range shapes {
		shapes[i].Reported = r.reported[shapes[i].Key]
	}
	return shapes
}

func (r *reading) warning(m *machine, progress *progress) string {
	switch {
	case m.Maintenance:
		return ""
	case progress != nil && progress.err != nil && progress.failures > 1:
		return "is being retried: " + progress.err.Error()
	case m.suspect != "" && m.node != nil:
		return fmt.Sprintf("has the BMC of Node %s, going by its UUID; check its address", m.suspect)
	case m.suspect != "":
		return fmt.Sprintf("may be Node %s, but that is not certain; set that Node's providerID", m.suspect)
	case !r.Reusable && m.goal == Running && m.Phase == Off:
		return "was stopped by someone else"
	case m.goal != "":
		return ""
	case m.Phase == On && m.node == nil:
		return "was powered on by someone else and has no Node, so it is left alone"
	case m.Phase == Off && cordoned(m.node):
		return "is no spare while its Node is cordoned"
	case m.Phase == Off && m.resting():
		return "failed to boot, and is passed over for an hour"
	}
	return ""
}
