package awssim

import "slices"

// Requirements choose instance types by their attributes. A zero maximum is no limit.
type Requirements struct{ MinCPU, MaxCPU, MinMemoryMiB, MaxMemoryMiB, MinGPUs int }

// requirementsPage is short so that a client that does not page misses types.
const requirementsPage = 5

// matches leaves out burstable and bare-metal types, as AWS does by default.
func (r Requirements) matches(architectures []string) []string {
	within := func(n, least, most int) bool { return n >= least && (most == 0 || n <= most) }
	var names []string
	for _, t := range catalogue {
		if !t.burstable() && !t.bareMetal() && t.gpu.count >= r.MinGPUs &&
			within(t.vCPUs(), r.MinCPU, r.MaxCPU) && within(t.memoryMiB, r.MinMemoryMiB, r.MaxMemoryMiB) &&
			slices.ContainsFunc(t.architectures(), func(a string) bool { return slices.Contains(architectures, a) }) {
			names = append(names, t.name)
		}
	}
	return names
}

func (s *Sim) matchRequirements(p params) (body, *refusal) {
	architectures := p.list("ArchitectureType")
	if len(architectures) == 0 || len(p.list("VirtualizationType")) == 0 {
		return nil, refuse("MissingParameter", "The request must contain ArchitectureTypes and VirtualizationTypes.")
	}
	read := func(key string) int { return p.number("InstanceRequirements."+key, 0) }
	r := Requirements{
		MinCPU: read("VCpuCount.Min"), MaxCPU: read("VCpuCount.Max"),
		MinMemoryMiB: read("MemoryMiB.Min"), MaxMemoryMiB: read("MemoryMiB.Max"),
		MinGPUs: read("AcceleratorCount.Min"),
	}
	found, next := page(p, r.matches(architectures), requirementsPage)
	return func(d *document) {
		list(d, "instanceTypeSet/item", found, func(name string) { d.text("instanceType", name) })
		d.optional("nextToken", next)
	}, nil
}

func (d *document) autoScalingRequirements(r Requirements) {
	d.in("VCpuCount", func() { d.number("Min", r.MinCPU).positive("Max", r.MaxCPU) })
	d.in("MemoryMiB", func() { d.number("Min", r.MinMemoryMiB).positive("Max", r.MaxMemoryMiB) })
	if r.MinGPUs > 0 {
		d.number("AcceleratorCount/Min", r.MinGPUs).text("AcceleratorTypes/member", "gpu")
	}
}

func (d *document) ec2Requirements(r Requirements) {
	d.in("vCpuCount", func() { d.number("min", r.MinCPU).positive("max", r.MaxCPU) })
	d.in("memoryMiB", func() { d.number("min", r.MinMemoryMiB).positive("max", r.MaxMemoryMiB) })
	if r.MinGPUs > 0 {
		d.number("acceleratorCount/min", r.MinGPUs).text("acceleratorTypeSet/item", "gpu")
	}
}
