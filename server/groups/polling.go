package groups

import (
	"cmp"
	"fmt"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// Polling says how often back ends are read. A zero field takes its default.
type Polling struct {
	// Rest is the least time between full listings. With no Refresh calls it is doubled.
	Rest providers.Duration `yaml:"rest"`
	// Busy is the least time between reads of a group with something in flight.
	Busy providers.Duration `yaml:"busy"`
	// StaleAfter is how long the last good state is served before its group is frozen.
	StaleAfter providers.Duration `yaml:"staleAfter"`
}

func (p Polling) rest() time.Duration { return cmp.Or(time.Duration(p.Rest), 30*time.Second) }

func (p Polling) busy() time.Duration {
	return cmp.Or(time.Duration(p.Busy), min(time.Second, p.rest()))
}

func (p Polling) staleAfter() time.Duration {
	return cmp.Or(time.Duration(p.StaleAfter), max(3*time.Minute, 6*p.rest()))
}

// Validate reports intervals that would flood a back end or freeze healthy groups.
func (p *Polling) Validate() error {
	const least = 10 * time.Millisecond
	switch {
	case p.rest() < least || p.busy() < least:
		return fmt.Errorf("rest and busy must be at least %s", least)
	case p.busy() > p.rest():
		return fmt.Errorf("busy (%s) must not be longer than rest (%s)", p.busy(), p.rest())
	case p.staleAfter() < 3*p.rest():
		return fmt.Errorf("staleAfter (%s) must be at least three times rest (%s), or healthy groups would freeze", p.staleAfter(), p.rest())
	}
	return nil
}
