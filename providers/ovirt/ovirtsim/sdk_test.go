package ovirtsim_test

import (
	"crypto/x509"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	sdk "github.com/ovirt/go-ovirt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers/ovirt/ovirtsim"
)

// The SDK's own Connection, which is known to work with real engines, vouches for the simulator's paths and documents.
func TestTheSDKMeetsTheTrapsOfARealEngine(t *testing.T) {
	sim := ovirtsim.New(ovirtsim.Timing{Boot: time.Hour})
	server := httptest.NewTLSServer(sim)
	defer server.Close()
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	connection, err := sdk.NewConnectionBuilder().URL(server.URL + "/ovirt-engine/api").CertPool(roots).Username(ovirtsim.Username).Password(ovirtsim.Password).Build()
	require.NoError(t, err)
	require.NoError(t, connection.Test())
	vms := connection.SystemService().VmsService()

	request := sdk.NewVmBuilder().Name("a").
		ClusterBuilder(sdk.NewClusterBuilder().Name(ovirtsim.DefaultCluster)).TemplateBuilder(sdk.NewTemplateBuilder().Name(ovirtsim.DefaultTemplate))
	created := vms.Add().Vm(request.MustBuild()).Clone(true).MustSend().MustVm()
	assert.Equal(t, sdk.VMSTATUS_IMAGE_LOCKED, created.MustStatus())
	assert.NotEqual(t, created.MustOriginalTemplate().MustId(), created.MustTemplate().MustId())
	_, err = vms.Add().Vm(request.MustBuild()).Send()
	assert.ErrorContains(t, err, "name is already in use")
	assert.Len(t, vms.List().Search("name=A*").MustSend().MustVms().Slice(), 1)
	assert.Empty(t, vms.List().Search("name=a'").MustSend().MustVms().Slice())

	vm := vms.VmService(created.MustId())
	vm.Update().Vm(sdk.NewVmBuilder().Comment("noted").MustBuild()).MustSend()
	vm.Start().UseIgnition(true).MustSend()
	assert.Equal(t, "noted", vm.Get().MustSend().MustVm().MustComment())
	_, err = vm.Start().Send()
	assert.ErrorContains(t, err, `HTTP response code is "409"`)
	vm.Shutdown().MustSend()
	vm.Stop().MustSend()
	_, err = vm.Remove().Send()
	assert.ErrorContains(t, err, "Delete protection", "it is inherited")

	kept, lost := sim.AttachVolume(created.MustId()), sim.AttachVolume(created.MustId())
	assert.NotEmpty(t, vm.DiskAttachmentsService().List().Follow("disk").MustSend().MustAttachments().Slice()[0].MustDisk().MustAlias())
	vm.DiskAttachmentsService().AttachmentService(kept).Remove().DetachOnly(true).MustSend()
	sim.Edit(created.MustId(), func(vm *ovirtsim.VM) { vm.DeleteProtected = false })
	vm.Remove().MustSend()
	require.Len(t, sim.LostVolumes(), 1)
	assert.Equal(t, lost, sim.LostVolumes()[0].ID)
	_, err = vm.Get().Send()
	assert.IsType(t, &sdk.NotFoundError{}, err)

	sim.ExpireTokens()
	_, err = vms.List().Send()
	var page *sdk.ResponseParseError
	require.ErrorAs(t, err, &page)
	assert.Equal(t, http.StatusUnauthorized, page.Code)
}
