package baremetal

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// Check implements providers.Checker. Unlike a listing, it waits for every BMC.
func (p provider) Check(context.Context) (findings []providers.Finding) {
	p.racks.probes.Wait()
	for _, id := range slices.Sorted(maps.Keys(p.racks.hosts)) {
		h := p.racks.hosts[id]
		if _, _, err := h.last(); err != nil && !h.Maintenance {
			findings = append(findings, providers.Finding{Fault: true, Message: fmt.Sprintf("the BMC of %s cannot be read: %v", id, err)})
		}
	}
	return findings
}
