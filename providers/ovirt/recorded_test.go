package ovirt_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers/ovirt"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt/ovirtsim"
)

const (
	recordings = "../../../shared/data/ovirt"
	vmOff      = "8070fa6d-5b82-412c-9d41-a00017205c73"
	vmOn       = "a1293e54-dae8-496f-baa4-27719592113e"
)

// recording answers reads as a real engine once did, but with both its VMs handed over. The simulator takes the rest.
type recording struct{ *ovirtsim.Sim }

func (e recording) RoundTrip(r *http.Request) (*http.Response, error) {
	name := strings.ReplaceAll(strings.TrimPrefix(r.URL.Path, "/ovirt-engine/api/"), "/", "_")
	recorded, err := os.ReadFile(filepath.Join(recordings, name+".xml"))
	if err != nil || r.Method != http.MethodGet {
		return e.Sim.RoundTrip(r)
	}
	body := string(recorded)
	for _, id := range []string{vmOff, vmOn} {
		body = strings.Replace(body, "<comment></comment>", "<comment>"+ovirtsim.Mark(clusterName, workers, id)+"</comment>", 1)
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func TestTheRepliesOfARealEngine(t *testing.T) {
	if _, err := os.Stat(recordings); err != nil {
		t.Skip("../shared/data/ovirt is not there")
	}
	inSite(t, func(t *testing.T, e *site) {
		e.settings = e.Config(
			ovirt.GroupConfig{Name: workers, Max: 3, Cluster: "newd1_cluster", Template: "template_cd1"},
			ovirt.GroupConfig{Name: "elsewhere", Max: 3, Cluster: "Default", Template: "template_cd1"})
		e.settings.Transport = recording{e.Sim}
		e.AddVM(ovirtsim.VM{ID: vmOff, Status: "down", Comment: ovirtsim.Mark(clusterName, workers, vmOff)})
		s := e.serve()
		assert.Equal(t, []string{"ovirt://" + vmOff, "ovirt://" + vmOn}, s.Running(workers))
		assert.Equal(t, vmOff+" was stopped by someone else", s.Warnings(workers))
		assert.Equal(t, [2]int{0, 3}, s.Bounds()[workers])
		assert.ErrorContains(t, s.Increase("elsewhere", 1), "template_cd1", "it is in another data center")
		capacity := s.Template(workers).Status.Capacity
		assert.EqualValues(t, 1, capacity.Cpu().Value())
		assert.InEpsilon(t, 1<<30, capacity.Memory().Value(), 0.08)

		require.NoError(t, s.Delete(workers, vmOff))
		assert.Equal(t, []string{vmOff}, e.Removed())
		assert.Zero(t, e.Calls(ovirtsim.Detach), "its one disk is its boot disk")
	})
}
