package aws

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// stateOf matches by prefix, because AWS keeps adding states. An instance on
// standby, in the warm pool or being detached is no part of the desired count.
func stateOf(instance *types.Instance) (state providers.State, member bool) {
	switch name := string(instance.LifecycleState); {
	case strings.HasSuffix(name, "Standby"), strings.HasPrefix(name, "Warmed"), strings.HasPrefix(name, "Detach"):
		return 0, false
	case strings.HasPrefix(name, "Terminat"):
		return providers.Deleting, true
	case strings.HasPrefix(name, "Pending"):
		return providers.Creating, true
	}
	return providers.Running, true
}

// live lists the instances that fill the desired count.
func (a *asg) live() []types.Instance {
	return slices.DeleteFunc(slices.Clone(a.Instances), func(instance types.Instance) bool {
		state, member := stateOf(&instance)
		return !member || state == providers.Deleting
	})
}

func (a *asg) suspended(process string) bool {
	return slices.ContainsFunc(a.SuspendedProcesses, func(s types.SuspendedProcess) bool { return aws.ToString(s.ProcessName) == process })
}

func (a *asg) overrides() []types.LaunchTemplateOverrides {
	if policy := a.MixedInstancesPolicy; policy != nil && policy.LaunchTemplate != nil {
		return policy.LaunchTemplate.Overrides
	}
	return nil
}

// weighted reports whether the group's sizes count anything other than instances.
func (a *asg) weighted() bool {
	heavy := func(weight *string) bool { return cmp.Or(aws.ToString(weight), "1") != "1" }
	return cmp.Or(aws.ToString(a.DesiredCapacityType), "units") != "units" ||
		slices.ContainsFunc(a.overrides(), func(o types.LaunchTemplateOverrides) bool { return heavy(o.WeightedCapacity) }) ||
		slices.ContainsFunc(a.Instances, func(i types.Instance) bool { return heavy(i.WeightedCapacity) })
}

// group translates the sizes, the machines and what may be done with them.
func (a *asg) group(settings GroupConfig) providers.Group {
	group := providers.Group{Name: a.name, Target: a.desired, Machines: make([]providers.Machine, 0, len(a.Instances))}
	for i := range a.Instances {
		instance := &a.Instances[i]
		if state, member := stateOf(instance); member {
			id := aws.ToString(instance.InstanceId)
			group.Machines = append(group.Machines, providers.Machine{ID: id, ProviderID: "aws:///" + aws.ToString(instance.AvailabilityZone) + "/" + id, State: state})
		}
	}
	slices.SortFunc(group.Machines, func(a, b providers.Machine) int { return cmp.Compare(a.ID, b.ID) })

	least, most := settings.bounds()
	ownLeast, ownMost := int(aws.ToInt32(a.MinSize)), int(aws.ToInt32(a.MaxSize))
	group.Min, group.Max = max(least, ownLeast), min(most, ownMost)
	switch {
	case aws.ToString(a.Status) != "":
		group.Err = fmt.Errorf("AWS gives the group's status as %q", *a.Status)
	case a.weighted():
		group.Target = len(a.live())
		group.Err = errors.New("its capacity is weighted, so its desired count is not a number of nodes; give every instance type a weight of 1")
	case group.Min > group.Max:
		group.Err = fmt.Errorf("the configured bounds lie outside the Auto Scaling group's own, %d to %d", ownLeast, ownMost)
	case settings.Min != nil && least < ownLeast, settings.Max != nil && most > ownMost:
		group.Warnings = append(group.Warnings, fmt.Sprintf("the configured bounds are narrowed to the Auto Scaling group's own, %d to %d", ownLeast, ownMost))
	}

	if a.suspended("Launch") {
		group.NoGrowth = errors.New("its Launch process is suspended")
		group.Failure = &providers.Failure{Code: "LaunchSuspended", Message: "the Auto Scaling group's Launch process is suspended"}
	}
	if a.suspended("Terminate") {
		group.NoShrink = errors.New("its Terminate process is suspended")
	}
	if group.Unfilled() == 0 {
		group.Failure = nil
	}
	return group
}

// note keeps a failed lookup in its group. A passing fault holds the group until it is over.
func note(group *providers.Group, what string, err error) {
	if errors.Is(err, providers.ErrUnavailable) {
		group.Err = cmp.Or(group.Err, err)
	} else {
		group.Warnings = append(group.Warnings, what+": "+err.Error())
	}
}
