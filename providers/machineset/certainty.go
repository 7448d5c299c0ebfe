package machineset

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// The controller chooses which Machines go when a count is lowered. These checks say whether its choice is certain.

// noShrink says why no Machine at all can be removed. It is published, so that no Node is drained in vain.
func (p *pool) noShrink() error {
	if p.rollingOut() {
		return errors.New("a rollout is under way, and the deployment would choose which of its MachineSets shrinks")
	}
	failedNodes := 0
	for _, m := range p.staying() {
		if key := p.api.mark(m); key != "" && !m.annotated(markedKey) {
			return fmt.Errorf("someone else has marked Machine %s, so it could go instead; delete it, or remove its annotation %s", m.Name, key)
		}
		if m.errored() && m.node() != "" {
			// One dead Node is left for the autoscaler to remove. Of two, neither can be singled out.
			if failedNodes++; failedNodes > 1 || !m.failedForGood() {
				return erroredSibling(m)
			}
		}
	}
	return nil
}

func erroredSibling(m *machine) error {
	return fmt.Errorf("the controller could remove Machine %s instead, because it has an error; repair or delete it", m.Name)
}

func (p *pool) rollingOut() bool {
	active := map[types.UID]bool{}
	for _, s := range p.sets {
		if s.replicas() > 0 {
			active[s.UID] = true
		}
	}
	for _, m := range p.members {
		if owner := m.controller(); owner != "" && m.DeletionTimestamp == nil {
			active[owner] = true
		}
	}
	return len(active) > 1
}

// checkCertain says why lowering the count for the marked victims might cost a Machine that is not expendable.
func (p *pool) checkCertain(victims []*machine, expendable func(*machine) bool) error {
	if err := p.noShrink(); err != nil {
		return providers.Errorf(providers.ErrRefused, "%w", err)
	}
	staying := p.staying()
	if len(staying) > p.set.replicas() {
		return providers.Errorf(providers.ErrConflict, "the set has %d Machines for a count of %d, and its controller has yet to choose which go", len(staying), p.set.replicas())
	}
	chosen := sets.New(victims...)
	for _, m := range staying {
		switch {
		case m.controller() == "":
			return providers.Errorf(providers.ErrRefused, "the controller has yet to adopt Machine %s", m.Name)
		case chosen.Has(m):
		case m.annotated(markedKey):
			return providers.Errorf(providers.ErrConflict, "Machine %s is marked by a removal that did not finish", m.Name)
		case m.errored() && !expendable(m):
			return providers.Errorf(providers.ErrRefused, "%w", erroredSibling(m))
		}
	}
	return nil
}
