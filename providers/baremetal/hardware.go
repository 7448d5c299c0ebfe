package baremetal

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/stmcginnis/gofish/common"
	"github.com/stmcginnis/gofish/redfish"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

const (
	// inventoryTimeout keeps a slow list of processors from holding up the power state.
	inventoryTimeout = 10 * time.Second
	// inventoryRetry is when a list that failed, or named no CPU, is asked for again.
	inventoryRetry = 10 * time.Minute
)

var architectures = map[redfish.InstructionSet]string{redfish.X8664InstructionSet: "amd64", redfish.ARMA64InstructionSet: "arm64"}

// hardware is a host's size as Redfish gives it.
type hardware struct {
	model, arch        string
	threads, mebibytes int64
}

func (h hardware) sized() bool { return h.threads > 0 && h.mebibytes > 0 }

// shape is zero unless both figures are known.
func (h hardware) shape() providers.Shape {
	if !h.sized() {
		return providers.Shape{}
	}
	capacity := providers.Capacity(h.threads, h.mebibytes<<20, 0)
	return providers.Shape{Key: fmt.Sprintf("%.60s, %d threads, %s", cmp.Or(h.model, "host"), h.threads, capacity.Memory()), Capacity: capacity}
}

// summary is what every read of a system says of its size.
type summary struct {
	Model            string
	ProcessorSummary struct{ Count, LogicalProcessorCount int64 }
	MemorySummary    struct{ TotalSystemMemoryGiB float64 }
}

// inventory is what a system's list of processors added up to, when its summary was as given.
type inventory struct {
	summary summary
	readAt  time.Time
	threads int64
	arch    string
}

// hardware lists the processors only when the summary has changed, since that takes a request for each.
func (s *redfishSession) hardware() hardware {
	known, now := &s.inventory, s.system.summary
	if known.readAt.IsZero() || known.summary != now || known.threads == 0 && time.Since(known.readAt) > inventoryRetry {
		*known = inventory{summary: now, readAt: time.Now()}
		known.threads, known.arch = s.countThreads()
	}
	return hardware{
		model: strings.TrimSpace(now.Model), arch: known.arch,
		threads: cmp.Or(now.ProcessorSummary.LogicalProcessorCount, known.threads), mebibytes: int64(now.MemorySummary.TotalSystemMemoryGiB * 1024),
	}
}

// countThreads gives zero unless it could read every processor.
func (s *redfishSession) countThreads() (threads int64, arch string) {
	ctx, cancel := context.WithTimeout(s.ctx, inventoryTimeout)
	defer cancel()
	s.use(ctx)
	defer s.use(s.ctx)
	links, _ := s.members(s.system.Processors.String()) // an error leaves none
	for _, link := range links {
		var processor struct {
			ProcessorType  redfish.ProcessorType
			InstructionSet redfish.InstructionSet
			TotalThreads   int64
			Status         struct{ State common.State }
		}
		if s.get(link, &processor) != nil {
			return 0, arch
		}
		if cmp.Or(processor.ProcessorType, redfish.CPUProcessorType) == redfish.CPUProcessorType && processor.Status.State != common.AbsentState {
			threads, arch = threads+processor.TotalThreads, cmp.Or(arch, architectures[processor.InstructionSet])
		}
	}
	return threads, arch
}
