package faults

import (
	"encoding/json"
	"maps"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/rig"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

// groupMax is every group's maximum, until an edit lowers it.
const groupMax = 4

// sites make the simulators, each with a first group that has its minimum of machines.
var sites = map[string]func(w *world, least int) *site{"aws": awsSite, "ovirt": oVirtSite, "rack": rackSite, "machinesets": machineSetSite}

// site is a simulator, with all that can go wrong in it.
type site struct {
	rig.Site
	groups []*group
	faults map[string]func(on bool)
	// harm names what is gone and was not ours, and litter what should be gone by the end.
	harm, litter func() string
	// setMax is nil where a group's maximum is in the server's config.
	setMax func(*group)
	// repair, if any, is what an operator must do once the faults have stopped.
	repair, stop func()

	server   *rig.Server
	config   rig.Config
	keptDown bool
	// calls and cluster are its server's ways to the simulator and to the cluster.
	calls, cluster wire
}

// group is the model of one group.
type group struct {
	name       string
	cores, min int
	// A reusable group has hosts. One that drainsItself has a controller that does so before it destroys a machine.
	reusable, drainsItself bool
	// measure reads from the simulator how many machines the group has or is bound to get.
	measure func(*world) int
	// add and destroy are someone else's doing. There are two ways to destroy.
	add     func()
	destroy func(machine string, otherWay bool)
	// marked, in a group that drainsItself, is a machine that its controller has been told to take.
	marked func(machine string) bool

	record        fleetRecord
	max           bound
	size, meddled int
	// These are sums since the start: what the core asked for, and how the size went.
	askedUp, askedDown, wentUp, wentDown int
	// cameBackAt is when a machine that was given up last joined.
	cameBackAt time.Time
}

// fleetRecord is the part of that stored format which bears on a group's size.
type fleetRecord struct {
	Queued   int
	Machines map[string]struct{ Goal string }
	source   *corev1.ConfigMap
}

func (s *site) edit(g *group) {
	if s.setMax != nil {
		s.setMax(g)
	} else {
		most := map[string]int{}
		maps.Copy(most, s.config.Max)
		most[g.name], s.config.Max = g.max.now, most
	}
	s.server.Edit(s.config)
}

func (s *site) close() {
	if s.stop != nil {
		s.stop()
	}
}

// fleetSize adds a fleet group's record in the cluster to the machines that exist: once written, it will be carried out.
func (w *world) fleetSize(group string, existing map[string]bool) int {
	record := &w.group(group).record
	for _, stored := range kube.All[*corev1.ConfigMap](w.Cluster) {
		if strings.HasSuffix(stored.Annotations["outrigger/group"], "/"+group) && stored != record.source {
			*record = fleetRecord{source: stored}
			require.NoError(w.t, json.Unmarshal([]byte(stored.Data["record-v1"]), record))
		}
	}
	for id, entry := range record.Machines {
		switch entry.Goal {
		case "starting":
			existing[id] = true
		case "stopping":
			delete(existing, id)
		}
	}
	return record.Queued + len(existing)
}

// when is the value while a fault is on, and otherwise its zero.
func when[T any](on bool, value T) (chosen T) {
	if on {
		return value
	}
	return chosen
}
