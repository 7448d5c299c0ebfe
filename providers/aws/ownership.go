package aws

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// ownership keeps other clusters' groups out. To this cluster all their
// machines lack a Node, and the autoscaler would delete them as unregistered.
type ownership struct {
	// ours are the names that the flag and the selectors give this cluster.
	ours []string
	// rivals are the clusters of the discovered groups, kept when ours is unknown.
	rivals atomic.Pointer[[]string]
}

func newOwnership(cluster string, selectors []Selector) *ownership {
	o := &ownership{}
	if cluster != "" {
		o.ours = []string{cluster}
	}
	for _, selector := range selectors {
		owners, hints := clusterNames(selector.Tags)
		o.ours = append(o.ours, hints...)
		if cluster == "" {
			o.ours = append(o.ours, owners...)
		}
	}
	o.rivals.Store(new([]string))
	return o
}

// clusterNames reads the tags that say which cluster owns a group, and the discovery tags that only hint at it.
func clusterNames(tags map[string]string) (owners, hints []string) {
	for key, value := range tags {
		if name, found := strings.CutPrefix(key, "kubernetes.io/cluster/"); found {
			owners = append(owners, name)
		} else if (key == clusterTag || key == "KubernetesCluster") && value != "" {
			owners = append(owners, value)
		} else if name, found := strings.CutPrefix(key, "k8s.io/cluster-autoscaler/"); found && name != "enabled" && name != "disabled" && !strings.Contains(name, "/") {
			hints = append(hints, name)
		}
	}
	slices.Sort(owners)
	slices.Sort(hints)
	return owners, hints
}

func clustersOf(a *asg) []string {
	owners, hints := clusterNames(a.tags)
	if len(owners) == 0 {
		return hints
	}
	return owners
}

// survey notes which clusters a full listing holds.
func (o *ownership) survey(listed map[string]*asg) {
	var names []string
	for _, a := range listed {
		if a.discovered {
			names = append(names, clustersOf(a)...)
		}
	}
	slices.Sort(names)
	o.rivals.Store(new(slices.Compact(names)))
}

// check returns an ErrForeign for a group that is, or may be, another cluster's.
func (o *ownership) check(a *asg) error {
	if len(o.ours) == 0 {
		names := slices.Compact(slices.Sorted(slices.Values(slices.Concat(clustersOf(a), *o.rivals.Load()))))
		if a.discovered && len(clustersOf(a)) > 0 && len(names) > 1 {
			return providers.Errorf(providers.ErrForeign, "the discovered groups are tagged for several clusters (%s); say which is this one with --cluster-name", strings.Join(names, ", "))
		}
		return nil
	}
	isOurs := func(name string) bool { return slices.Contains(o.ours, name) }
	others, hints := clusterNames(a.tags)
	if len(others) == 0 && !slices.ContainsFunc(hints, isOurs) {
		others = hints
	}
	if others = slices.DeleteFunc(others, isOurs); len(others) > 0 {
		return providers.Errorf(providers.ErrForeign, "it is tagged as cluster %q's, and this is cluster %q; if that is wrong, set --cluster-name", others[0], o.ours[0])
	}
	return nil
}
