package ovirt_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/outrigger-autoscaler/outrigger/providers/ovirt/ovirtsim"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

func TestTheMarkAndDiskAliasesAreStoredFormats(t *testing.T) {
	inSite(t, func(t *testing.T, e *site) {
		s := e.serve()
		require.NoError(t, s.Increase(workers, 1))
		id := e.VMs()[0].ID
		mark := "outrigger/v1 cluster=prod group=workers vm=" + id + " goal="
		assert.Equal(t, mark+"starting", e.VMs()[0].Comment)
		assert.Equal(t, "outrigger-"+id+"-2", e.Disks()[1].Alias)
		s.Pass(settle)
		assert.Equal(t, mark+"running", e.VMs()[0].Comment)
		require.NoError(t, s.Delete(workers, id))
		assert.Equal(t, mark+"stopping", e.VMs()[0].Comment)
	})
}

func TestAVMWithoutOurMarkIsNeverTouched(t *testing.T) {
	id := uuid.NewString()
	ours := ovirtsim.Mark(clusterName, workers, id)
	type stranger struct{ comment, warning string }
	inSites(t, map[string]stranger{
		"no comment":      {"", ""},
		"another cluster": {ovirtsim.Mark("prod2", workers, id), ""},
		"another case":    {ovirtsim.Mark("Prod", workers, id), "letter case"},
		"another group":   {ovirtsim.Mark(clusterName, "workers2", id), "workers2"},
		"a copy of ours":  {ovirtsim.Mark(clusterName, workers, uuid.NewString()), "another VM"},
		"a later version": {strings.Replace(ours, "v1", "v2", 1), "outrigger/v1"},
		"two groups":      {ours + " group=other", "group= once"},
		"a misspelt goal": {ours + "g", "goal"},
	}, func(t *testing.T, e *site, c stranger) {
		vm := e.AddVM(ovirtsim.VM{ID: id, Name: "prod-workers-" + id[:8], Comment: c.comment, Status: "down"})
		s := e.serve()
		assert.Zero(t, s.Target(workers))
		assert.Empty(t, s.Owner(vm.ProviderID()))
		assert.Contains(t, s.Warnings(workers), c.warning)
		assert.Equal(t, c.warning == "", s.Warnings(workers) == "")
		servertest.RequireCode(t, codes.InvalidArgument, s.Delete(workers, vm.ProviderID()))
		s.Pass(settle)
		assert.Zero(t, e.Calls(ovirtsim.Writes...))
	})
}

func TestAVMIsHandedOverByItsComment(t *testing.T) {
	inSite(t, func(t *testing.T, e *site) {
		vm, s := e.AddVM(ovirtsim.VM{}), e.serve()
		e.AttachVolume(vm.ID)
		typed := " R&D <rack 4>  Outrigger/V1 VM=" + strings.ToUpper(vm.ID) + "\u00a0Goal=Running group=workers\r\ncluster=prod "
		e.Edit(vm.ID, func(vm *ovirtsim.VM) { vm.Comment = typed })
		s.Pass(time.Minute)
		require.Equal(t, []string{vm.ProviderID()}, s.Running(workers))

		require.NoError(t, s.Delete(workers, vm.ID))
		assert.Equal(t, strings.Replace(typed, "Goal=Running", "goal=stopping", 1), e.VMs()[0].Comment)
		s.Pass(settle)
		assert.Empty(t, e.VMs())
		assert.Empty(t, e.LostVolumes())
		assert.Empty(t, e.LeakedDisks())
	})
}

func TestAVMThatIsTakenBackDuringRemovalSurvivesWithItsNode(t *testing.T) {
	inSite(t, func(t *testing.T, e *site) {
		cluster := e.withCluster()
		s, vms := e.grown(1)
		cluster.Put(nodeOf(vms[0], vms[0].ProviderID()))
		require.NoError(t, s.Delete(workers, vms[0].ID))
		s.Pass(5 * time.Second)
		e.Edit(vms[0].ID, func(vm *ovirtsim.VM) { vm.Comment = "mine now" })
		s.Pass(settle)
		assert.Len(t, e.VMs(), 1)
		assert.NotNil(t, cluster.Node(vms[0].Name))
		assert.Empty(t, s.Instances(workers))
	})
}

func TestAProtectedVMIsLeftRunning(t *testing.T) {
	inSite(t, func(t *testing.T, e *site) {
		s, vms := e.grown(1)
		e.Edit(vms[0].ID, func(vm *ovirtsim.VM) { vm.DeleteProtected = true })
		require.NoError(t, s.Delete(workers, vms[0].ID))
		s.Pass(settle)
		assert.Equal(t, "up", e.VMs()[0].Status)
		assert.Contains(t, s.Warnings(workers), "delete protection")
	})
}

func TestAProtectedVMThatWentBackToWorkOutlivesItsProtection(t *testing.T) {
	inSite(t, func(t *testing.T, e *site) {
		cluster := e.withCluster()
		s, vms := e.grown(1)
		cluster.Put(nodeOf(vms[0], vms[0].ProviderID()))
		e.Edit(vms[0].ID, func(vm *ovirtsim.VM) { vm.DeleteProtected = true })
		require.NoError(t, s.Delete(workers, vms[0].ID))
		s.Pass(time.Hour)
		e.Edit(vms[0].ID, func(vm *ovirtsim.VM) { vm.DeleteProtected = false })
		s.Pass(settle)
		assert.Equal(t, []string{vms[0].ProviderID()}, s.Running(workers))
	})
}
