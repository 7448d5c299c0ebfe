package plan

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// doubtTime lets a delete whose reply was lost, to this process or the last,
// show in the provider's state. Until then its Node must not take pods again.
const doubtTime = 30 * time.Second

// restore finds the Nodes of removals that were cut short.
func (p *planner) restore() {
	tainted := map[types.UID]time.Time{}
	for _, n := range p.nodes {
		if _, removing := p.Leaving[n.Name]; removing || !slices.ContainsFunc(n.Spec.Taints, IsRemovalTaint) {
			continue
		}
		wait := doubtTime
		switch {
		case n.group != nil && n.group.Frozen == "" && !n.machine.Deleting:
		case n.group == nil && p.allKnown() && HasDeletionTaint(n.Node) && isReady(n.Node):
			wait = p.Settings.Group.ProvisionTime // still alive after that, its group must have been dropped
		default:
			continue
		}
		if tainted[n.UID] = since(p.memory.tainted, n.UID, p.Now); p.elapsed(tainted[n.UID], wait) {
			p.plan.Restores = append(p.plan.Restores, n.Node)
		}
	}
	p.memory.tainted = tainted
}
