package faults

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers/baremetal"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal/redfishsim"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt/ovirtsim"
	"github.com/outrigger-autoscaler/outrigger/rig"
)

// squatter is a host of the rack that someone else has powered on, for work outside the cluster.
const squatter = "squatter"

func oVirtSite(_ *world, least int) *site {
	const name = "vms"
	engine := rig.NewOVirt(ovirtsim.Timing{Clone: 3 * time.Second, Boot: bootTime, Shutdown: 4 * time.Second}, ovirt.GroupConfig{Name: name, Min: least, Max: groupMax})
	theirs := append(engine.AddMembers("other", name, 1), engine.AddVM(ovirtsim.VM{Name: "sim-vms-database"}))
	members := func() []ovirtsim.VM {
		return slices.DeleteFunc(engine.VMs(), func(vm ovirtsim.VM) bool { return vm.ID == theirs[0].ID || vm.ID == theirs[1].ID })
	}
	inject := func(faults ovirtsim.Faults) func(bool) { return func(on bool) { engine.Inject(when(on, faults)) } }
	return &site{
		Site: engine,
		groups: []*group{{
			name: name, cores: 2, min: least,
			measure: func(w *world) int {
				existing := map[string]bool{}
				for _, vm := range members() {
					if !strings.Contains(vm.Comment, "goal=stopping") {
						existing[vm.ID] = true
					}
				}
				return w.fleetSize(name, existing)
			},
			add: func() { engine.AddMembers(rig.ClusterName, name, 1) },
			destroy: func(machine string, onlyStop bool) {
				vms := members()
				id := vms[slices.IndexFunc(vms, func(vm ovirtsim.VM) bool { return vm.Name == machine })].ID
				if onlyStop || slices.ContainsFunc(engine.Disks(), func(disk ovirtsim.Disk) bool { return disk.Volume && disk.VM == id }) {
					engine.Edit(id, func(vm *ovirtsim.VM) { vm.Status = "down" })
				} else {
					engine.Destroy(id)
				}
			},
		}},
		faults: map[string]func(bool){
			"engine is down":          inject(ovirtsim.Faults{Page: http.StatusServiceUnavailable}),
			"engine answers 404":      inject(ovirtsim.Faults{Page: http.StatusNotFound}),
			"engine hangs":            inject(ovirtsim.Faults{Hang: true}),
			"engine has no capacity":  inject(ovirtsim.Faults{NoCapacity: true}),
			"engine fails clones":     inject(ovirtsim.Faults{FailClones: true}),
			"engine has disks locked": inject(ovirtsim.Faults{LockDisks: true}),
			"VMs ignore shutdown":     inject(ovirtsim.Faults{IgnoreShutdown: true}),
			"engine's tokens expire":  func(bool) { engine.ExpireTokens() },
			"VMs get volumes": func(bool) {
				for _, vm := range members() {
					if vm.Status == "up" {
						engine.AttachVolume(vm.ID)
					}
				}
			},
		},
		harm: func() string {
			up := slices.DeleteFunc(engine.VMs(), func(vm ovirtsim.VM) bool { return vm.ID != theirs[0].ID && vm.ID != theirs[1].ID || vm.Status != "up" })
			return when(len(up) != len(theirs), "someone else's VM") + when(len(engine.LostVolumes()) > 0, "a persistent disk")
		},
		litter: func() string { return when(len(engine.LeakedDisks()) > 0, "a VM's disk") },
	}
}

func rackSite(w *world, least int) *site {
	const name = "rack"
	hosts := []redfishsim.Host{{Name: squatter, On: true, Threads: 4, MemoryGiB: 16}}
	for i, vendor := range []redfishsim.Vendor{redfishsim.Dell, redfishsim.Supermicro, redfishsim.OpenBMC, redfishsim.ILO4} {
		hosts = append(hosts, redfishsim.Host{
			Name: fmt.Sprint("host-", i), Vendor: vendor, On: i < least, Threads: 4, MemoryGiB: 16, PowerOnTime: 2 * time.Second, BootTime: bootTime, ShutdownTime: 4 * time.Second,
		})
	}
	rack, err := rig.NewRack(baremetal.GroupConfig{Name: name, Min: least, Max: new(groupMax)}, hosts...)
	require.NoError(w.t, err)
	inject := func(faults redfishsim.Faults, hosts ...redfishsim.Host) func(bool) {
		return func(on bool) {
			for _, host := range hosts {
				rack.SetFaults(host.Name, when(on, faults))
			}
		}
	}
	return &site{
		Site: rack,
		groups: []*group{{
			name: name, cores: 4, min: least, reusable: true,
			measure: func(w *world) int {
				existing := map[string]bool{}
				for _, host := range rack.States() {
					if host.On && host.Name != squatter {
						existing[host.Name] = true
					}
				}
				return w.fleetSize(name, existing)
			},
			add: func() {
				states := rack.States()
				if i := slices.IndexFunc(states, func(host redfishsim.State) bool { return !host.On }); i >= 0 {
					rack.SetPower(states[i].Name, true)
				}
			},
			destroy: func(host string, _ bool) { rack.SetPower(host, false) },
		}},
		faults: map[string]func(bool){
			"BMCs are cut off":      rack.SetOutage,
			"BMCs are busy":         inject(redfishsim.Faults{Busy: true}, hosts...),
			"some BMCs hang":        inject(redfishsim.Faults{Hang: true}, hosts[:3]...),
			"hosts ignore shutdown": inject(redfishsim.Faults{IgnoreShutdown: true}, hosts...),
			"a host stays off":      inject(redfishsim.Faults{IgnorePowerOn: true}, hosts[2]),
		},
		harm:   func() string { return when(len(rack.State(squatter).Resets) > 0, "the host that someone else uses") },
		litter: func() string { return "" },
	}
}
