package providers

import (
	"cmp"
	"fmt"
	"strings"
)

// Options override the autoscaler's defaults for one group. Nil keeps the default.
type Options struct {
	ScaleDownUtilizationThreshold    *Fraction `yaml:"scaleDownUtilizationThreshold"`
	ScaleDownGPUUtilizationThreshold *Fraction `yaml:"scaleDownGpuUtilizationThreshold"`
	ScaleDownUnneededTime            *Duration `yaml:"scaleDownUnneededTime"`
	ScaleDownUnreadyTime             *Duration `yaml:"scaleDownUnreadyTime"`
	MaxNodeProvisionTime             *Duration `yaml:"maxNodeProvisionTime"`
	ZeroOrMaxNodeScaling             *Switch   `yaml:"zeroOrMaxNodeScaling"`
	IgnoreDaemonSetsUtilization      *Switch   `yaml:"ignoreDaemonSetsUtilization"`
}

// Set parses one option from a tag or annotation. A bad value changes nothing.
func (o *Options) Set(name, value string) error {
	switch strings.ToLower(name) {
	case "scaledownutilizationthreshold":
		return Parse(&o.ScaleDownUtilizationThreshold, value)
	case "scaledowngpuutilizationthreshold":
		return Parse(&o.ScaleDownGPUUtilizationThreshold, value)
	case "scaledownunneededtime":
		return Parse(&o.ScaleDownUnneededTime, value)
	case "scaledownunreadytime":
		return Parse(&o.ScaleDownUnreadyTime, value)
	case "maxnodeprovisiontime":
		return Parse(&o.MaxNodeProvisionTime, value)
	case "zeroormaxnodescaling":
		return Parse(&o.ZeroOrMaxNodeScaling, value)
	case "ignoredaemonsetsutilization":
		return Parse(&o.IgnoreDaemonSetsUtilization, value)
	}
	return fmt.Errorf("there is no option %q", name)
}

// DropHarmful unsets what an autoscaler would obey at the cost of machines, and gives a warning for each.
func (o *Options) DropHarmful() (warnings []string) {
	if o.MaxNodeProvisionTime == nil || *o.MaxNodeProvisionTime > 0 {
		return nil
	}
	o.MaxNodeProvisionTime = nil
	return []string{"a maxNodeProvisionTime of 0 would have each machine deleted before it boots, so the autoscaler's default holds"}
}

func (o Options) with(over Options) Options {
	return Options{
		ScaleDownUtilizationThreshold:    cmp.Or(over.ScaleDownUtilizationThreshold, o.ScaleDownUtilizationThreshold),
		ScaleDownGPUUtilizationThreshold: cmp.Or(over.ScaleDownGPUUtilizationThreshold, o.ScaleDownGPUUtilizationThreshold),
		ScaleDownUnneededTime:            cmp.Or(over.ScaleDownUnneededTime, o.ScaleDownUnneededTime),
		ScaleDownUnreadyTime:             cmp.Or(over.ScaleDownUnreadyTime, o.ScaleDownUnreadyTime),
		MaxNodeProvisionTime:             cmp.Or(over.MaxNodeProvisionTime, o.MaxNodeProvisionTime),
		ZeroOrMaxNodeScaling:             cmp.Or(over.ZeroOrMaxNodeScaling, o.ZeroOrMaxNodeScaling),
		IgnoreDaemonSetsUtilization:      cmp.Or(over.IgnoreDaemonSetsUtilization, o.IgnoreDaemonSetsUtilization),
	}
}
