package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/outrigger-autoscaler/outrigger/internal/providerid"
	"github.com/outrigger-autoscaler/outrigger/internal/similar"
	pb "github.com/outrigger-autoscaler/outrigger/proto/outrigger/v1"
	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
)

type findings []providers.Finding

func (f *findings) add(fault bool, format string, args ...any) {
	*f = append(*f, providers.Finding{Fault: fault, Message: fmt.Sprintf(format, args...)})
}

// Findings is the trouble that a first listing shows.
func Findings(status *pb.StatusResponse) []providers.Finding {
	var f findings
	for _, warning := range status.GetWarnings() {
		f.add(true, "%s", warning)
	}
	for _, backend := range status.GetBackends() {
		switch name := backend.GetName(); {
		case backend.GetError() != nil:
			f.add(true, "back end %s cannot be read: %s", name, backend.GetError().GetMessage())
		case !slices.ContainsFunc(status.GetGroups(), func(g *pb.Group) bool { return g.GetBackend() == name }):
			f.add(true, "back end %s offers no group", name)
		}
		for _, ignored := range backend.GetIgnoredGroups() {
			f.add(false, "group %s is not offered: %s", ignored.GetName(), ignored.GetReason())
		}
	}
	for _, group := range status.GetGroups() {
		if reason := group.GetFrozenReason(); reason != "" {
			f.add(!group.GetPaused(), "group %s is frozen: %s", group.GetId(), reason)
		}
		for _, warning := range group.GetWarnings() {
			f.add(strings.HasPrefix(warning, groups.NoGrowthPrefix), "group %s: %s", group.GetId(), warning)
		}
		if i := slices.IndexFunc(group.GetMachines(), func(m *pb.Machine) bool { return m.GetFailure() != nil }); i >= 0 {
			f.add(true, "group %s cannot get its machines: %s", group.GetId(), group.GetMachines()[i].GetFailure().GetMessage())
		}
	}
	f.balancing(status.GetGroups())
	return f
}

// balancing compares each group with the first that has as many cores and about as much memory.
func (f *findings) balancing(all []*pb.Group) {
	var firsts []similar.Group
	stockLabels := map[string]bool{}
	for _, group := range all {
		g := outline(group)
		size := g.Node.Status.Capacity
		i := slices.IndexFunc(firsts, func(first similar.Group) bool {
			other := first.Node.Status.Capacity
			ratio := size.Memory().AsApproximateFloat64() / other.Memory().AsApproximateFloat64()
			return size.Cpu().Equal(*other.Cpu()) && ratio > 0.9 && ratio < 1.1
		})
		if i < 0 {
			firsts = append(firsts, g)
			continue
		}
		if difference := similar.Default.Difference(firsts[i], g); difference != "" {
			f.add(false, "groups %s and %s look alike but will not be balanced: %s", firsts[i].ID, g.ID, difference)
			continue
		}
		for key, value := range g.Node.Labels {
			if value != firsts[i].Node.Labels[key] && !slices.Contains([]string{corev1.LabelHostname, corev1.LabelTopologyZone, corev1.LabelTopologyRegion}, key) {
				stockLabels["--balancing-ignore-label="+key] = true
			}
		}
	}
	if len(stockLabels) > 0 {
		f.add(false, "to balance similar groups, the stock autoscaler needs %s", strings.Join(slices.Sorted(maps.Keys(stockLabels)), " "))
	}
}

func outline(group *pb.Group) similar.Group {
	node := &corev1.Node{Status: corev1.NodeStatus{Capacity: corev1.ResourceList{}, Allocatable: corev1.ResourceList{}}}
	node.Labels = group.GetTemplate().GetLabels()
	for _, figure := range group.GetTemplate().GetFigures() {
		name := corev1.ResourceName(figure.GetResource())
		node.Status.Capacity[name], node.Status.Allocatable[name] = resource.MustParse(figure.GetCapacity()), resource.MustParse(figure.GetAllocatable())
	}
	return similar.Group{ID: group.GetId(), Node: node}
}

// Identities finds the running machines whose providerIDs will not match a Node's.
func Identities(status *pb.StatusResponse, nodes []*corev1.Node) []providers.Finding {
	var f findings
	byName, byID := map[string]*corev1.Node{}, map[string]*corev1.Node{}
	for _, node := range nodes {
		byName[node.Name], byID[providerid.Parse(node.Spec.ProviderID).Name] = node, node
	}
	for _, group := range status.GetGroups() {
		var nodeless []string
		for _, machine := range group.GetMachines() {
			id := machine.GetProviderId()
			switch node := cmp.Or(byName[machine.GetNodeName()], byID[providerid.Parse(id).Name]); {
			case machine.GetState() != pb.MachineState_MACHINE_STATE_RUNNING:
			case node == nil:
				nodeless = append(nodeless, id)
			case node.Spec.ProviderID == "":
				f.add(false, "Node %s has no providerID; it should be %s, which serve fills in for oVirt and bare metal only", node.Name, id)
			case node.Spec.ProviderID != id:
				f.add(true, "Node %s has providerID %s, which will not match its machine, %s", node.Name, node.Spec.ProviderID, id)
			}
		}
		// One may be booting. All of them point to the wrong cluster, or to kubelets that set no providerID.
		if len(nodeless) > 0 {
			f.add(len(nodeless) == len(group.GetMachines()), "group %s: %d of its %d machines, such as %s, match no Node's providerID, and an autoscaler removes those",
				group.GetId(), len(nodeless), len(group.GetMachines()), nodeless[0])
		}
	}
	return f
}
