package machineset

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// providerSpec is an OpenShift set's description of its machines. The API
// server does not check it, so it is read for each group on its own.
type providerSpec struct {
	Value json.RawMessage `json:"value"`
}

// platform is what is used of the providerSpecs of all platforms.
type platform struct {
	Kind string `json:"kind"`

	// oVirt
	CPU      struct{ Sockets, Cores, Threads int16 } `json:"cpu"`
	MemoryMB int32                                   `json:"memory_mb"`
	OSDisk   struct {
		SizeGB int32 `json:"size_gb"`
	} `json:"os_disk"`
	InstanceTypeID string `json:"instance_type_id"`
	TemplateName   string `json:"template_name"`
	PinningPolicy  string `json:"auto_pinning_policy"`

	// vSphere
	NumCPUs   int32 `json:"numCPUs"`
	MemoryMiB int32 `json:"memoryMiB"`
	DiskGiB   int32 `json:"diskGiB"`

	// AWS, Azure and Google Cloud
	InstanceType string                                    `json:"instanceType"`
	VMSize       string                                    `json:"vmSize"`
	MachineType  string                                    `json:"machineType"`
	Placement    struct{ Region, AvailabilityZone string } `json:"placement"`
	BlockDevices []struct{ EBS struct{ VolumeSize int } }  `json:"blockDevices"`

	// Bare metal
	HostSelector struct {
		MatchLabels      map[string]string
		MatchExpressions []struct {
			Key, Operator string
			Values        []string
		}
	} `json:"hostSelector"`
}

func (s providerSpec) parse() (p platform, err error) {
	if len(s.Value) > 0 {
		err = json.Unmarshal(s.Value, &p)
	}
	if err != nil {
		return platform{}, fmt.Errorf("providerSpec cannot be read: %w", err)
	}
	return p, nil
}

// sizing is the key of a Machine's own providerSpec. Editing a set leaves its Machines as they are.
type sizing string

func (s *sizing) UnmarshalJSON(text []byte) error {
	p, _ := providerSpec{text}.parse() // one that cannot be read has no key
	*s = sizing(p.key())
	return nil
}

func (p *platform) instanceType() string { return cmp.Or(p.InstanceType, p.VMSize, p.MachineType) }

// key is equal for providerSpecs that give machines of one size. It is empty where that is not known.
func (p *platform) key() string {
	switch {
	case len(p.BlockDevices) > 0:
		return fmt.Sprintf("%s with %d GiB of disk", p.instanceType(), p.BlockDevices[0].EBS.VolumeSize)
	case p.instanceType() != "":
		return p.instanceType()
	case p.InstanceTypeID+p.TemplateName != "" || len(p.capacity()) > 0:
		return strings.Join(strings.Fields(p.InstanceTypeID+" "+p.TemplateName+" "+p.PinningPolicy+" "+describe(p.capacity())), " ")
	}
	return ""
}

func (p *platform) capacity() corev1.ResourceList {
	cores := cmp.Or(int64(p.NumCPUs), int64(p.CPU.Sockets)*int64(p.CPU.Cores)*int64(max(p.CPU.Threads, 1)))
	mebibytes := int64(cmp.Or(p.MemoryMB, p.MemoryMiB))
	if p.InstanceTypeID != "" {
		cores, mebibytes = 0, 0 // the engine takes both from the instance type
	}
	return providers.Capacity(cores, mebibytes<<20, int64(cmp.Or(p.OSDisk.SizeGB, p.DiskGiB))<<30)
}

func describe(capacity corev1.ResourceList) string {
	figures := labels.Set{}
	for name, amount := range capacity {
		figures[string(name)] = amount.String()
	}
	return figures.String()
}

func (p *platform) bareMetal() bool { return p.Kind == "BareMetalMachineProviderSpec" }

// hostSelector has the operators of the labels package, in any case, and not those of a LabelSelector.
func (p *platform) hostSelector() (labels.Selector, error) {
	selector := labels.SelectorFromSet(p.HostSelector.MatchLabels)
	for _, expression := range p.HostSelector.MatchExpressions {
		requirement, err := labels.NewRequirement(expression.Key, selection.Operator(strings.ToLower(expression.Operator)), expression.Values)
		if err != nil {
			return nil, fmt.Errorf("providerSpec hostSelector: %w", err)
		}
		selector = selector.Add(*requirement)
	}
	return selector, nil
}
