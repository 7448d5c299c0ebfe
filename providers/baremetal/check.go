package baremetal

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// Probe implements providers.Prober.
func (p provider) Probe(ctx context.Context) {
	var probes []*probe
	for _, h := range p.racks.hosts {
		if !h.Maintenance {
			probes = append(probes, p.racks.refresh(h, false))
		}
	}
	for _, begun := range slices.DeleteFunc(probes, func(begun *probe) bool { return begun == nil }) {
		select {
		case <-begun.done:
		case <-ctx.Done():
		}
	}
}

// Check implements providers.Checker.
func (p provider) Check(context.Context) (findings []providers.Finding) {
	for _, id := range slices.Sorted(maps.Keys(p.racks.hosts)) {
		h := p.racks.hosts[id]
		if _, _, err := h.last(); err != nil && !h.Maintenance {
			findings = append(findings, providers.Finding{Fault: true, Message: fmt.Sprintf("the BMC of %s cannot be read: %v", id, err)})
		}
	}
	return findings
}
