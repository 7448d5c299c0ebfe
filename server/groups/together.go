package groups

import (
	"errors"
	"slices"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

var errRefusedTogether = errors.New("refused together")

// removeTogether makes one call for a delete and for those next in line that pass their own checks.
// They share its result, unless that is a refusal, which may be about one machine only.
func (t *turn) removeTogether(machines []string) error {
	var along []*write
	for _, w := range t.behind {
		if t.apart || t.m.dryRun || w.nodes == nil || w.caller.Err() != nil {
			break
		}
		slots, more, err := t.resolve(w.nodes)
		all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(machines, more))))
		if err != nil || len(slots) > 0 || len(all) > MaxDeleteNodes || t.checkMinimum(len(all)) != nil {
			break
		}
		machines, along = all, append(along, w)
	}
	err := t.remove(machines)
	switch {
	case len(along) > 0 && errors.Is(err, providers.ErrRefused):
		t.apart = true
		return errRefusedTogether
	case !errors.Is(err, providers.ErrConflict):
		for _, w := range along {
			w.takenAlong = &err
		}
	}
	return err
}
