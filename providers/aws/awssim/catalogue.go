package awssim

import (
	"slices"
	"strings"
)

type instanceType struct {
	name, architecture        string
	cores, threads, memoryMiB int
	cards, interfaces, ipv4   int // network cards, interfaces per card, addresses per interface
	gpu                       gpu
	neuronDevices             int
}

type gpu struct {
	manufacturer, name        string
	count, logical, memoryMiB int
}

// catalogue has AWS's own figures for a few ordinary types and for each kind that trips clients up.
var catalogue = []instanceType{
	{"t2.micro", "i386 x86_64", 1, 1, 1024, 1, 2, 2, gpu{}, 0},
	{"t3.medium", "x86_64", 1, 2, 4096, 1, 3, 6, gpu{}, 0},
	{"m5.large", "x86_64", 1, 2, 8192, 1, 3, 10, gpu{}, 0},
	{"m5.xlarge", "x86_64", 2, 2, 16384, 1, 4, 15, gpu{}, 0},
	{"m5.2xlarge", "x86_64", 4, 2, 32768, 1, 4, 15, gpu{}, 0},
	{"c5.2xlarge", "x86_64", 4, 2, 16384, 1, 4, 15, gpu{}, 0},
	{"r5.xlarge", "x86_64", 2, 2, 32768, 1, 4, 15, gpu{}, 0},
	{"m5.8xlarge", "x86_64", 16, 2, 131072, 1, 8, 30, gpu{}, 0},
	{"m6g.large", "arm64", 2, 1, 8192, 1, 3, 10, gpu{}, 0},
	{"mac2.metal", "arm64_mac", 4, 2, 16384, 1, 8, 30, gpu{}, 0},
	{"g4dn.xlarge", "x86_64", 2, 2, 16384, 1, 3, 10, gpu{"NVIDIA", "T4", 1, 1, 16384}, 0},
	{"g4ad.xlarge", "x86_64", 2, 2, 16384, 1, 2, 4, gpu{"AMD", "Radeon Pro V520", 1, 1, 8192}, 0},
	{"g6f.large", "x86_64", 1, 2, 8192, 1, 2, 10, gpu{"NVIDIA", "L4", 0, 1, 2861}, 0},
	{"p4d.24xlarge", "x86_64", 48, 2, 1179648, 4, 15, 50, gpu{"NVIDIA", "A100", 8, 8, 40960}, 0},
	{"inf2.xlarge", "x86_64", 2, 2, 16384, 1, 4, 15, gpu{}, 1},
}

func (t instanceType) vCPUs() int              { return t.cores * t.threads }
func (t instanceType) architectures() []string { return strings.Fields(t.architecture) }
func (t instanceType) burstable() bool         { return strings.HasPrefix(t.name, "t") }
func (t instanceType) bareMetal() bool         { return strings.HasSuffix(t.name, ".metal") }

func typeByName(name string) (instanceType, bool) {
	if i := slices.IndexFunc(catalogue, func(t instanceType) bool { return t.name == name }); i >= 0 {
		return catalogue[i], true
	}
	return instanceType{}, false
}

func (s *Sim) describeInstanceTypes(p params) (body, *refusal) {
	size, refused := p.pageSize("MaxResults", 100, 100)
	if refused != nil {
		return nil, refused
	}
	names := p.list("InstanceType")
	if len(names) > 100 {
		return nil, refuse("InvalidParameterValue", "At most 100 instance types may be named.")
	}
	unknown := slices.DeleteFunc(slices.Clone(names), func(name string) bool { _, known := typeByName(name); return known })
	if len(unknown) > 0 {
		return nil, refuse("InvalidInstanceType", "The following supplied instance types do not exist: [%s]", strings.Join(unknown, ", "))
	}
	all, refused := narrow(catalogue, func(t instanceType) string { return t.name }, names, p.ec2Filters(), "instance-type")
	if refused != nil {
		return nil, refused
	}
	found, next := page(p, all, size)
	return func(d *document) {
		list(d, "instanceTypeSet/item", found, d.instanceType)
		d.optional("nextToken", next)
	}, nil
}

// narrow keeps the items that are among keys, if there are any, and pass the one filter that is simulated.
func narrow[T any](all []T, key func(T) string, keys []string, filters []filter, supported string) ([]T, *refusal) {
	if len(keys) > 0 {
		filters = append(filters, filter{supported, keys})
	}
	kept := slices.Clone(all)
	for _, f := range filters {
		if f.name != supported {
			return nil, refuse("InvalidParameterValue", "The filter '%s' is invalid", f.name)
		}
		kept = slices.DeleteFunc(kept, func(item T) bool { return !slices.Contains(f.values, key(item)) })
	}
	return kept, nil
}

func (d *document) instanceType(t instanceType) {
	d.text("instanceType", t.name).flag("bareMetal", t.bareMetal()).flag("burstablePerformanceSupported", t.burstable())
	switch {
	case strings.HasPrefix(t.name, "t2."):
		d.text("hypervisor", "xen")
	case !t.bareMetal():
		d.text("hypervisor", "nitro")
	}
	d.in("processorInfo", func() { d.words("supportedArchitectures/item", t.architectures()) })
	d.in("vCpuInfo", func() {
		d.number("defaultVCpus", t.vCPUs()).number("defaultCores", t.cores).number("defaultThreadsPerCore", t.threads)
	})
	d.number("memoryInfo/sizeInMiB", t.memoryMiB)
	d.in("networkInfo", func() {
		d.number("maximumNetworkInterfaces", t.cards*t.interfaces).number("ipv4AddressesPerInterface", t.ipv4)
		d.number("maximumNetworkCards", t.cards).number("defaultNetworkCardIndex", 0)
		d.in("networkCards", func() {
			for card := range t.cards {
				d.in("item", func() { d.number("networkCardIndex", card).number("maximumNetworkInterfaces", t.interfaces) })
			}
		})
	})
	if g := t.gpu; g.name != "" {
		d.in("gpuInfo/gpus/item", func() {
			d.text("name", g.name).text("manufacturer", g.manufacturer).number("memoryInfo/sizeInMiB", g.memoryMiB)
			d.number("count", g.count).number("logicalGpuCount", g.logical)
		})
	}
	if t.neuronDevices > 0 {
		d.in("neuronInfo/neuronDevices/item", func() {
			d.text("name", "Inferentia2").number("count", t.neuronDevices).number("coreInfo/count", 2)
		})
	}
}
