package settings

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/outrigger-autoscaler/outrigger/internal/overlay"
)

// ClusterAutoscaler is the spec of OpenShift's object of that name. A field that is nil leaves its flag in force.
type ClusterAutoscaler struct {
	MaxPodGracePeriod           *int           `yaml:"maxPodGracePeriod"`
	PodPriorityThreshold        *int32         `yaml:"podPriorityThreshold"`
	MaxNodeProvisionTime        *time.Duration `yaml:"maxNodeProvisionTime"`
	BalanceSimilarNodeGroups    *bool          `yaml:"balanceSimilarNodeGroups"`
	BalancingIgnoredLabels      []string       `yaml:"balancingIgnoredLabels"`
	IgnoreDaemonsetsUtilization *bool          `yaml:"ignoreDaemonsetsUtilization"`
	SkipNodesWithLocalStorage   *bool          `yaml:"skipNodesWithLocalStorage"`
	LogVerbosity                *int           `yaml:"logVerbosity"`
	Expanders                   []string       `yaml:"expanders"`
	EnforceNodeGroupMinSize     *Mode          `yaml:"enforceNodeGroupMinSize"`
	StartupTaints               []string       `yaml:"startupTaints"`
	ResourceLimits              ResourceLimits `yaml:"resourceLimits"`
	ScaleDown                   *ScaleDownSpec `yaml:"scaleDown"`
	ScaleUp                     ScaleUpSpec    `yaml:"scaleUp"`
}

// ResourceLimits is a ClusterAutoscaler's form of Limits.
type ResourceLimits struct {
	MaxNodesTotal *int             `yaml:"maxNodesTotal"`
	Cores         *Span[int]       `yaml:"cores"`
	Memory        *Span[Gibibytes] `yaml:"memory"`
	GPUs          []GPULimit       `yaml:"gpus"`
}

// Span is a Range as an object gives it. Max is required.
type Span[T ~int] struct {
	Min T  `yaml:"min"`
	Max *T `yaml:"max"`
}

// GPULimit is for the Nodes whose GPU label has the value Type.
type GPULimit struct {
	Type      string `yaml:"type"`
	Span[int] `yaml:",inline"`
}

// ScaleDownSpec is a ClusterAutoscaler's scaleDown. Enabled is required.
type ScaleDownSpec struct {
	Enabled                     *bool          `yaml:"enabled"`
	DelayAfterAdd               *time.Duration `yaml:"delayAfterAdd"`
	DelayAfterDelete            *time.Duration `yaml:"delayAfterDelete"`
	DelayAfterFailure           *time.Duration `yaml:"delayAfterFailure"`
	UnneededTime                *time.Duration `yaml:"unneededTime"`
	UtilizationThreshold        *float64       `yaml:"utilizationThreshold"`
	CordonNodeBeforeTerminating *Mode          `yaml:"cordonNodeBeforeTerminating"`
}

// ScaleUpSpec is a ClusterAutoscaler's scaleUp.
type ScaleUpSpec struct {
	NewPodScaleUpDelay *time.Duration `yaml:"newPodScaleUpDelay"`
}

// Mode is Enabled or Disabled.
type Mode bool

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *Mode) UnmarshalText(text []byte) error {
	switch strings.ToLower(string(text)) {
	case "enabled", "true":
		*m = true
	case "disabled", "false":
		*m = false
	default:
		return fmt.Errorf("%.40q is neither Enabled nor Disabled", text)
	}
	return nil
}

// Gibibytes is a whole number of them, with or without the unit.
type Gibibytes int

var gibibytesForm = regexp.MustCompile(`^(?i)(\d{1,9})(\.0)?\s*(gib?)?$`)

// UnmarshalText implements encoding.TextUnmarshaler.
func (g *Gibibytes) UnmarshalText(text []byte) error {
	parts := gibibytesForm.FindSubmatch(text)
	if parts == nil {
		return fmt.Errorf("%.40q is not a whole number of GiB, such as 96 or 96Gi", text)
	}
	number, err := strconv.Atoi(string(parts[1]))
	*g = Gibibytes(number)
	return err
}

// setRange leaves field alone if the span is not given.
func (s *Span[T]) setRange(field *Range, unit int64) (err error) {
	switch {
	case s == nil:
		return nil
	case s.Max == nil:
		return errors.New("max is required")
	}
	*field, err = newRange(int64(s.Min), int64(*s.Max), unit)
	return err
}

// apply changes s, but nothing that s refers to.
func (c *ClusterAutoscaler) apply(s *Settings) error {
	var problems []error
	check := func(field string, err error) {
		if err != nil {
			problems = append(problems, fmt.Errorf("spec.%s: %w", field, err))
		}
	}
	check("maxPodGracePeriod", notNegative(c.MaxPodGracePeriod))
	check("logVerbosity", notNegative(c.LogVerbosity))
	check("resourceLimits.maxNodesTotal", notNegative(c.ResourceLimits.MaxNodesTotal))
	if c.MaxPodGracePeriod != nil {
		s.ScaleDown.MaxGracefulTermination = time.Duration(*c.MaxPodGracePeriod) * time.Second
	}
	if overlay.Value(&s.Group.ProvisionTime, c.MaxNodeProvisionTime); s.Group.ProvisionTime <= 0 {
		check("maxNodeProvisionTime", errors.New("must be above 0"))
	}
	overlay.Value(&s.ExpendablePodsPriorityCutoff, c.PodPriorityThreshold)
	overlay.Value(&s.ScaleUp.Balance, c.BalanceSimilarNodeGroups)
	overlay.Value(&s.Group.IgnoreDaemonSetsUtilization, c.IgnoreDaemonsetsUtilization)
	overlay.Value(&s.ScaleDown.SkipLocalStorage, c.SkipNodesWithLocalStorage)
	overlay.Value(&s.ScaleUp.EnforceMinSize, (*bool)(c.EnforceNodeGroupMinSize))
	overlay.Value(&s.ScaleUp.NewPodDelay, c.ScaleUp.NewPodScaleUpDelay)

	var err error
	s.StartupTaints, err = parseKeys(s.StartupTaints, c.StartupTaints)
	check("startupTaints", err)
	s.ScaleUp.BalancingIgnoreLabels, err = parseKeys(s.ScaleUp.BalancingIgnoreLabels, c.BalancingIgnoredLabels)
	check("balancingIgnoredLabels", errors.Join(err, s.ScaleUp.checkBalancing()))
	if len(c.Expanders) > 0 {
		s.ScaleUp.Expanders, err = parseExpanders(c.Expanders)
		check("expanders", err)
	}
	overlay.Value(&s.Limits.MaxNodes, c.ResourceLimits.MaxNodesTotal)
	check("resourceLimits.cores", c.ResourceLimits.Cores.setRange(&s.Limits.Cores, 1))
	check("resourceLimits.memory", c.ResourceLimits.Memory.setRange(&s.Limits.Memory, gibibyte))
	check("resourceLimits.gpus", applyGPUs(c.ResourceLimits.GPUs, &s.Limits))
	check("scaleDown", c.ScaleDown.apply(s))
	return errors.Join(problems...)
}

func notNegative(number *int) error {
	if number != nil && *number < 0 {
		return fmt.Errorf("must not be negative, but is %d", *number)
	}
	return nil
}

// applyGPUs keeps the flags' limits for the types that are not given.
func applyGPUs(given []GPULimit, limits *Limits) (err error) {
	if len(given) == 0 {
		return nil
	}
	var over map[string]Range
	for _, gpu := range given {
		var limit Range
		if err := gpu.setRange(&limit, 1); err != nil {
			return fmt.Errorf("type %.80q: %w", gpu.Type, err)
		}
		if over, err = withGPU(over, gpu.Type, limit); err != nil {
			return err
		}
	}
	limits.GPUs = overlay.Map(limits.GPUs, over)
	return nil
}

func (d *ScaleDownSpec) apply(s *Settings) error {
	switch {
	case d == nil:
		return nil
	case d.Enabled == nil:
		return errors.New("enabled is required")
	}
	if s.ScaleDown.Enabled = *d.Enabled; s.ScaleDown.Enabled {
		overlay.Value(&s.ScaleDown.DelayAfterAdd, d.DelayAfterAdd)
		overlay.Value(&s.ScaleDown.DelayAfterDelete, d.DelayAfterDelete)
		overlay.Value(&s.ScaleDown.DelayAfterFailure, d.DelayAfterFailure)
		overlay.Value(&s.Group.UnneededTime, d.UnneededTime)
		overlay.Value(&s.Group.UtilizationThreshold, d.UtilizationThreshold)
		overlay.Value(&s.ScaleDown.Cordon, (*bool)(d.CordonNodeBeforeTerminating))
	}
	return nil
}
