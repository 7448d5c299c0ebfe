package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/outrigger-autoscaler/outrigger/internal/overlay"
)

const (
	// Of several ClusterAutoscalers, OpenShift's operator heeds the one with this name.
	defaultName      = "default"
	machineNamespace = "openshift-machine-api"
)

// Objects are the specs of OpenShift's autoscaling objects, by name.
type Objects struct {
	ClusterAutoscalers map[string]ClusterAutoscaler
	MachineAutoscalers map[Name]MachineAutoscaler
}

// Name is a MachineAutoscaler's.
type Name struct{ namespace, name string }

// NewName puts an object with no namespace in openshift-machine-api.
func NewName(namespace, name string) Name { return Name{cmp.Or(namespace, machineNamespace), name} }

func (n Name) String() string { return n.namespace + "/" + n.name }

// MachineAutoscaler is the spec of OpenShift's object of that name.
type MachineAutoscaler struct {
	MinReplicas    int `yaml:"minReplicas"`
	MaxReplicas    int `yaml:"maxReplicas"`
	ScaleTargetRef struct {
		APIVersion string `yaml:"apiVersion"`
		Kind       string `yaml:"kind"`
		Name       string `yaml:"name"`
	} `yaml:"scaleTargetRef"`
}

// inForce is the only ClusterAutoscaler, or else the default one. With none it is empty, and changes nothing.
func (o Objects) inForce() (name string, spec ClusterAutoscaler, err error) {
	names := slices.Sorted(maps.Keys(o.ClusterAutoscalers))
	if name = defaultName; len(names) == 1 {
		name = names[0]
	} else if len(names) > 1 && !slices.Contains(names, name) {
		err = fmt.Errorf("there are several ClusterAutoscalers (%s), and none is called %s", strings.Join(names, ", "), name)
	}
	return name, o.ClusterAutoscalers[name], err
}

// LogVerbosity is the ClusterAutoscaler's, or else the flag's.
func (o Objects) LogVerbosity(flag int) int {
	_, spec, _ := o.inForce()
	overlay.Value(&flag, spec.LogVerbosity)
	return flag
}

// Over gives the flags' settings with the objects applied.
func (o Objects) Over(flags *Settings) (*Settings, error) {
	s := *flags
	name, spec, err := o.inForce()
	if err != nil {
		return nil, err
	}
	if err := spec.apply(&s); err != nil {
		return nil, fmt.Errorf("ClusterAutoscaler %s: %w", name, err)
	}
	if len(o.MachineAutoscalers) > 0 {
		s.Bounds = map[string]Range{}
	}
	owners := map[string]Name{}
	for _, name := range slices.SortedFunc(maps.Keys(o.MachineAutoscalers), func(a, b Name) int { return cmp.Compare(a.String(), b.String()) }) {
		spec := o.MachineAutoscalers[name]
		if err := spec.check(); err != nil {
			return nil, fmt.Errorf("MachineAutoscaler %s: %w", name, err)
		}
		target := Name{name.namespace, spec.ScaleTargetRef.Name}.String()
		if other, taken := owners[target]; taken {
			return nil, fmt.Errorf("MachineAutoscalers %s and %s both have the target %s", other, name, target)
		}
		owners[target], s.Bounds[target] = name, Range{int64(spec.MinReplicas), int64(spec.MaxReplicas)}
	}
	return &s, nil
}

func (m MachineAutoscaler) check() error {
	switch kind := m.ScaleTargetRef.Kind; {
	case m.MinReplicas < 0:
		return fmt.Errorf("spec.minReplicas: must not be negative, but is %d", m.MinReplicas)
	case m.MaxReplicas < max(m.MinReplicas, 1):
		return fmt.Errorf("spec.maxReplicas: must be at least 1 and at least minReplicas (%d), not %d", m.MinReplicas, m.MaxReplicas)
	case !strings.EqualFold(kind, "MachineSet") && !strings.EqualFold(kind, "MachineDeployment"):
		return fmt.Errorf("spec.scaleTargetRef.kind: must be MachineSet or MachineDeployment, not %.40q", kind)
	case m.ScaleTargetRef.Name == "":
		return errors.New("spec.scaleTargetRef.name: the group's name is required")
	}
	return nil
}
