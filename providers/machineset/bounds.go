package machineset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	minSuffix = "/cluster-api-autoscaler-node-group-min-size"
	maxSuffix = "/cluster-api-autoscaler-node-group-max-size"
	// copiedKey is on a set whose bounds OpenShift's operator copied from a MachineAutoscaler.
	copiedKey = "autoscaling.openshift.io/machineautoscaler"
	pausedKey = "cluster.x-k8s.io/paused"
	// followsHostsKey has the bare-metal controller keep the count at the number of hosts.
	followsHostsKey = "metal3.io/autoscale-to-hosts"
)

type bounds struct{ min, max int }

var errNoBounds = errors.New("the set has no bounds")

// readBounds prefers a MachineAutoscaler: with no operator running, the annotations are an old copy of it.
func (p *pool) readBounds(autoscalers []*autoscaler) (bounds, error) {
	minKey, maxKey := p.api.group+minSuffix, p.api.group+maxSuffix
	switch {
	case len(autoscalers) > 1:
		slices.SortFunc(autoscalers, func(a, b *autoscaler) int { return cmp.Compare(a.Name, b.Name) })
		return bounds{}, fmt.Errorf("MachineAutoscalers %s and %s both target it; delete one", autoscalers[0].Name, autoscalers[1].Name)
	case len(autoscalers) == 1:
		spec := autoscalers[0].Spec
		return ordered(spec.MinReplicas, spec.MaxReplicas, "MachineAutoscaler "+autoscalers[0].Name)
	case !p.set.annotated(minKey) && !p.set.annotated(maxKey):
		return bounds{}, errNoBounds
	case p.api == openShift && p.set.annotated(copiedKey):
		return bounds{}, notOffered("its bounds were copied from a MachineAutoscaler that is gone; to keep them, remove the annotation %s", copiedKey)
	case !p.set.annotated(maxKey):
		return bounds{}, fmt.Errorf("it has a minimum but no annotation %s", maxKey)
	}
	least, minErr := p.count(minKey)
	most, maxErr := p.count(maxKey)
	if err := cmp.Or(minErr, maxErr); err != nil {
		return bounds{}, err
	}
	return ordered(least, most, "its annotations")
}

func (p *pool) count(key string) (int, error) {
	text, has := p.set.Annotations[key]
	count, err := strconv.ParseUint(strings.TrimSuffix(strings.TrimSpace(text), ".0"), 10, 31)
	if has && err != nil {
		return 0, fmt.Errorf("annotation %s: %.40q is not a whole number from 0 to 2147483647", key, text)
	}
	return int(count), nil
}

func ordered(least, most int, source string) (bounds, error) {
	if least < 0 || least > most {
		return bounds{}, fmt.Errorf("%s: the minimum (%d) must be from 0 to the maximum (%d)", source, least, most)
	}
	return bounds{least, most}, nil
}

// unmanaged says why the set's count is not ours to change. One that mirrors
// a set of the other API is not offered, since both have the same machines.
func (p *pool) unmanaged() error {
	for _, authority := range []string{p.set.Spec.AuthoritativeAPI, p.set.Status.AuthoritativeAPI} {
		if authority != "" && authority != "MachineAPI" {
			return notOffered("its authoritativeAPI is %s", authority)
		}
	}
	switch {
	case p.set.DeletionTimestamp != nil:
		return notOffered("it is being deleted")
	case p.api == clusterAPI && p.set.annotated(pausedKey):
		return notOffered("it has the annotation %s", pausedKey)
	case p.set.Spec.Paused:
		return errors.New("spec.paused is set")
	case p.api == clusterAPI && p.set.pausedBy() != nil:
		// This is how a Cluster's spec.paused shows, with no need of a right to read Clusters.
		return fmt.Errorf("its controller is paused: %.200s", p.set.pausedBy().Message)
	case p.set.annotated(followsHostsKey):
		return fmt.Errorf("the annotation %s gives its count to the bare-metal controller", followsHostsKey)
	}
	return nil
}
