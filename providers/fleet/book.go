package fleet

import (
	"encoding/json"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// book is what is written down about a pool. Its JSON form is a stored format.
type book struct {
	// Queued counts the slots that have not been given a machine yet.
	Queued   int              `json:"queued,omitempty"`
	Machines map[string]entry `json:"machines,omitempty"`
	// Reported holds, by shape, what its Nodes last said of themselves.
	Reported map[string]providers.Reported `json:"reported,omitempty"`
}

type entry struct {
	Goal Goal `json:"goal,omitempty"`
	// Claimed is a host that was seen to be off after it was chosen, so it is we who power it on.
	// During a removal it is one whose power had not yet shown as on.
	Claimed bool `json:"claimed,omitempty"`
	// Nodeless is a machine that had no Node when it was last removed, and so was not drained.
	Nodeless bool `json:"nodeless,omitempty"`
	// Spent is a removal that has had its one try at a command that must not be repeated.
	Spent bool `json:"spent,omitempty"`
	// UsedAt is when it was last chosen, removed or released, and orders the rotation of spares.
	// FailedAt keeps one out of that. Both are Unix times.
	UsedAt   int64 `json:"usedAt,omitempty"`
	FailedAt int64 `json:"failedAt,omitempty"`
	// Shape is a host's last known one, for when its BMC does not say.
	Shape string `json:"shape,omitempty"`
}

func (e entry) age() time.Duration { return time.Since(time.Unix(e.UsedAt, 0)) }

// release ends whatever the machine was heading for. Only a host is remembered after that.
func (b *book) release(id string, reusable bool) {
	if reusable {
		b.Machines[id] = entry{UsedAt: time.Now().Unix(), FailedAt: b.Machines[id].FailedAt, Shape: b.Machines[id].Shape}
	} else {
		delete(b.Machines, id)
	}
}

// parseBook gives nil for a text that is no book.
func parseBook(text string) *book {
	b := &book{Machines: map[string]entry{}, Reported: map[string]providers.Reported{}}
	if text != "" && (json.Unmarshal([]byte(text), b) != nil || b.Queued < 0 || b.Machines == nil || b.Reported == nil) {
		return nil
	}
	return b
}
