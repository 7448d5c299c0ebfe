package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/core/fit"
	"github.com/outrigger-autoscaler/outrigger/core/remote"
	"github.com/outrigger-autoscaler/outrigger/core/settings"
	"github.com/outrigger-autoscaler/outrigger/internal/overlay"
)

// group is a provider's group, joined with the cluster.
type group struct {
	*remote.Group
	key     GroupKey
	index   int
	memory  *groupMemory
	options settings.GroupOptions
	// min and max are narrowed by the settings, and target includes a write under way.
	min, max, target int
	writing          bool

	nodes []*node
	// nodeless are the machines that have no Node and are not being deleted.
	nodeless []*remote.Machine
	// awaited is how much of the target has no Node, and hopeless how much of that never will.
	awaited, hopeless int
	counts            Counts
	// failure is why a machine that is yet to be given up has not come up.
	failure *remote.Failure

	// predicted is its next Node, and each what that counts towards the limits.
	predicted *corev1.Node
	each      Amount
	daemons   []*fit.Pod
	template  *fit.Template
	// unkept names what its template promises and its newest Node came without.
	unkept []string

	// ordered is how many Nodes this plan adds, for pods.
	ordered int
	pods    []*fit.Pod
}

func (p *planner) newGroup(provider string, given *remote.Group) *group {
	key := GroupKey{provider, given.ID}
	g := &group{Group: given, key: key, index: len(p.groups), memory: p.memory.group(key), min: given.Min, max: given.Max, target: given.Target, options: p.Settings.Group}
	if target, writing := p.Writing[key]; writing {
		g.writing, g.target = true, max(target, g.target)
	}
	for name, bounds := range p.Settings.Bounds {
		if g.isCalled(name) {
			g.max = min(g.max, int(bounds.Max))
			g.min = max(g.min, min(int(bounds.Min), g.max))
		}
	}
	over, options := given.Options, &g.options
	overlay.Value(&options.UtilizationThreshold, over.UtilizationThreshold)
	overlay.Value(&options.GPUUtilizationThreshold, over.GPUUtilizationThreshold)
	overlay.Value(&options.UnneededTime, over.UnneededTime)
	overlay.Value(&options.UnreadyTime, over.UnreadyTime)
	overlay.Value(&options.ProvisionTime, over.ProvisionTime)
	overlay.Value(&options.ZeroOrMax, over.ZeroOrMax)
	overlay.Value(&options.IgnoreDaemonSetsUtilization, over.IgnoreDaemonSetsUtilization)
	return g
}

func (g *group) isCalled(name string) bool {
	_, short, _ := strings.Cut(name, "/")
	return name == g.ID || short == g.ID
}

// checkBounds reports those that bound nothing, as after a typing error.
func (p *planner) checkBounds() {
	for _, name := range slices.Sorted(maps.Keys(p.Settings.Bounds)) {
		if p.allKnown() && !slices.ContainsFunc(p.groups, func(g *group) bool { return g.isCalled(name) }) {
			p.plan.Problems = append(p.plan.Problems, "a MachineAutoscaler has the target "+name+", which is no provider's group")
		}
	}
}

func (p *planner) allKnown() bool {
	return !slices.ContainsFunc(p.Providers, func(provider Provider) bool { return !provider.Known || provider.Err != nil })
}

// unusable says why the group may not grow whatever the pod, or is empty.
func (p *planner) unusable(g *group) string {
	switch backoff, backedOff := p.backoff(g); {
	case g.Frozen != "":
		return "frozen: " + g.Frozen
	case backedOff:
		return "backed off after " + describe(backoff.Failure)
	case g.failure != nil:
		return "it has a machine that failed with " + describe(*g.failure)
	case g.template == nil:
		return "its provider gives no template"
	case !p.healthy(g.counts):
		return "too many of its nodes are unready"
	}
	return ""
}

func describe(failure remote.Failure) string {
	return fmt.Sprintf("%s (%.200s)", failure.Code, failure.Message)
}

func (p *planner) healthy(c Counts) bool {
	return c.Unready <= p.Settings.OKTotalUnreadyCount || float64(c.Unready) <= p.Settings.MaxTotalUnreadyPercentage/100*float64(c.Registered())
}
