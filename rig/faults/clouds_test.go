package faults

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
	"github.com/outrigger-autoscaler/outrigger/providers/machineset/machinesim"
	"github.com/outrigger-autoscaler/outrigger/rig"
)

func awsSite(w *world, least int) *site {
	t := w.t
	spec := func(name, kind string, least int) awssim.Group {
		return awssim.Group{Name: name, InstanceType: kind, Min: least, Desired: least, Max: groupMax, LaunchDelay: 2 * time.Second, BootTime: bootTime, TerminateTime: 5 * time.Second}
	}
	account := rig.NewAWS(0, spec("asg-a", "m5.large", least), spec("asg-b", "m5.xlarge", 0))
	account.AddGroup(spec("theirs", "m5.large", 1))
	theirs := account.Instances("theirs")
	newGroup := func(name string, cores, least int) *group {
		return &group{
			name: name, cores: cores, min: least,
			measure: func(*world) int { return account.Group(name).Desired },
			add:     func() { account.Update(name, func(g *awssim.Group) { g.Desired = min(g.Desired+1, g.Max) }) },
			destroy: func(id string, lower bool) {
				form := fmt.Sprintf("Action=TerminateInstanceInAutoScalingGroup&InstanceId=%s&ShouldDecrementDesiredCapacity=%t", id, lower)
				request, err := http.NewRequest(http.MethodPost, "http://aws.invalid/", strings.NewReader(form))
				require.NoError(t, err)
				request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
				deliver(account.Sim, request)
			},
		}
	}
	return &site{
		Site: account, groups: []*group{newGroup("asg-a", 2, least), newGroup("asg-b", 4, 0)},
		faults: map[string]func(bool){
			"AWS throttles": account.Throttle,
			"AWS reads lag": func(on bool) { account.SetReadLag(when(on, lateness)) },
			"AWS denies writes": func(on bool) {
				account.Deny(when(on, []string{"SetInstanceProtection", "TerminateInstanceInAutoScalingGroup"})...)
			},
			"AWS is sold out": func(on bool) {
				account.Update("asg-a", func(g *awssim.Group) { g.LaunchError = when(on, awssim.SoldOut) })
			},
		},
		harm: func() string {
			return when(!slices.Equal(theirs, account.Instances("theirs")), "another group's instance")
		},
		litter: func() string {
			instances := append(account.Instances("asg-a"), account.Instances("asg-b")...)
			return when(slices.ContainsFunc(instances, func(i awssim.Instance) bool { return i.Protected }), "an instance's protection")
		},
	}
}

func machineSetSite(w *world, least int) *site {
	t := w.t
	const name, namespace = "machines/workers", "machines"
	sets, err := rig.NewMachineSets(machinesim.Set{Name: name, Min: least, Replicas: least, Max: groupMax, LaunchDelay: 2 * time.Second, BootTime: bootTime, DeleteTime: 5 * time.Second, DeletePolicy: "Oldest"})
	require.NoError(t, err)
	require.NoError(t, sets.AddSet(machinesim.Set{Name: "machines/theirs", API: machinesim.OpenShift, Replicas: 1}))
	sets.DrainWith(w.Drain)
	replicas := memo(sets.Sim, func() int {
		count, _, err := sets.Count(name)
		require.NoError(t, err)
		return count
	})
	destroy := func(machine string, _ bool) {
		require.NoError(t, sets.Delete(machinesim.Kind{Group: machinesim.OpenShift.Group, Version: machinesim.OpenShift.Version, Kind: "Machine"}, namespace, machine))
	}
	return &site{
		Site: quickSets{sets, memo(sets.Sim, sets.Machines)}, stop: sets.Close,
		// Outrigger removes no Machine that a minimum keeps, and grows no group that has a failed one.
		repair: func() {
			machines, err := sets.Sim.Machines(name)
			require.NoError(t, err)
			failed := slices.DeleteFunc(machines, func(m machinesim.Machine) bool { return m.Failure != machinesim.Misconfigured.Reason || m.Deleting })
			for _, machine := range when(least > 0, failed) {
				destroy(machine.Name, false)
			}
		},
		groups: []*group{{
			name: name, cores: 4, min: least, drainsItself: true,
			measure: func(*world) int { return replicas() },
			add:     func() { require.NoError(t, sets.Scale(name, min(replicas()+1, groupMax))) },
			destroy: destroy,
			marked: func(machine string) bool {
				machines, err := sets.Sim.Machines(name)
				require.NoError(t, err)
				return slices.ContainsFunc(machines, func(m machinesim.Machine) bool { return m.Name == machine && m.Marked })
			},
		}},
		faults: map[string]func(bool){
			"management cluster is down":    sets.SetOutage,
			"machine controller is behind":  sets.Hold,
			"set controller is behind":      sets.HoldSets,
			"news of Machines lags":         func(on bool) { sets.SetWatchLag("machines", when(on, 8*time.Second)) },
			"news of MachineSets lags":      func(on bool) { sets.SetWatchLag("machinesets", when(on, 8*time.Second)) },
			"no host is left for a Machine": func(on bool) { sets.FailLaunches(name, when(on, machinesim.NoHost)) },
			"Machines fail for good":        func(on bool) { sets.FailLaunches(name, when(on, machinesim.Misconfigured)) },
		},
		setMax: func(g *group) {
			most := machinesim.Fields{machinesim.OpenShift.Group + "/cluster-api-autoscaler-node-group-max-size": strconv.Itoa(g.max.now)}
			require.NoError(t, sets.PatchSet(name, machinesim.Fields{"metadata": machinesim.Fields{"annotations": most}}))
		},
		harm: memo(sets.Sim, func() string {
			theirs, err := sets.Sim.Machines("machines/theirs")
			require.NoError(t, err)
			return when(len(theirs) != 1 || theirs[0].Deleting || theirs[0].Marked, "another set's Machine")
		}),
		litter: memo(sets.Sim, func() string {
			machines, err := sets.Sim.Machines(name)
			require.NoError(t, err)
			return when(slices.ContainsFunc(machines, func(m machinesim.Machine) bool { return m.Marked }), "a Machine's mark for deletion")
		}),
	}
}

// memo reads again only after a change, since each read of a management cluster is a round of JSON.
func memo[T any](sim *machinesim.Sim, read func() T) func() T {
	var value T
	seen := -1
	return func() T {
		if version := sim.Version(); version != seen {
			seen, value = version, read()
		}
		return value
	}
}

type quickSets struct {
	rig.Site
	machines func() []rig.Machine
}

func (s quickSets) Machines() []rig.Machine { return s.machines() }
