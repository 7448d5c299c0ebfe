package machinesim

import (
	"cmp"
	"slices"
)

func nodeOf(m *object) string { return text(m, "status", "nodeRef", "name") }

func marked(api API, m *object) bool {
	annotations := m.GetAnnotations()
	if api == OpenShift {
		return annotations["machine.openshift.io/delete-machine"]+annotations["machine.openshift.io/cluster-api-delete-machine"] != ""
	}
	_, has := annotations["cluster.x-k8s.io/delete-machine"]
	return has
}

func failureOf(api API, m *object) string {
	switch api {
	case OpenShift:
		return cmp.Or(text(m, "status", "errorReason"), text(m, "status", "errorMessage"))
	case ClusterAPIv1beta1:
		return text(m, "status", "failureReason")
	}
	return text(m, "status", "deprecated", "v1beta1", "failureReason")
}

// rank is how much the real controller wants a Machine gone. OpenShift's does
// not tell an errored Machine from a marked one, and only under the Random
// policy does it prefer one with no Node.
func rank(set Set, m *object) int {
	failed := failureOf(set.API, m) != ""
	switch {
	case marked(set.API, m), failed && set.API == OpenShift:
		return 2
	case set.API != OpenShift && (failed || nodeOf(m) == ""):
		return 1
	case cmp.Or(set.DeletePolicy, "Random") == "Random" && nodeOf(m) == "":
		return 1
	}
	return 0
}

// victims breaks a tie against the marked Machine: what is left to chance goes wrong every time.
func victims(set Set, machines []*object, count int) []*object {
	flag := func(m *object) int {
		if marked(set.API, m) {
			return 1
		}
		return 0
	}
	slices.SortFunc(machines, func(a, b *object) int {
		olderFirst := cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
		if set.DeletePolicy == "Newest" {
			olderFirst = -olderFirst
		}
		return cmp.Or(rank(set, b)-rank(set, a), flag(a)-flag(b), olderFirst)
	})
	return machines[:max(count, 0)]
}
