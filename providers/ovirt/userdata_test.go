package ovirt_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt/ovirtsim"
)

const joinToken = "abcdef.0123456789abcdef"

func TestUserDataArrivesAsItWasWritten(t *testing.T) {
	const script = "#cloud-config\nruncmd:\n  - test ${HOME} && cat <in >out # </custom_script> &amp; é {{ v1.x }}\n  - join %s %s %s %s\n"
	written := fmt.Sprintf(script, "${outrigger.name}", "${ Outrigger.providerId }", "${outrigger.labels}", "${outrigger.taints}")
	inSites(t, map[string]string{
		"clean":             written,
		"saved on Windows":  "\ufeff" + strings.ReplaceAll(written, "\n", "\r\n"),
		"a document marker": "---\n" + written,
	}, func(t *testing.T, e *site, text string) {
		e.group().CloudInitFile = writeFile(t, text)
		e.group().Labels = map[string]string{"pool": "batch", "a/b": "c"}
		e.group().Taints = []providers.Taint{{Key: "dedicated", Value: "batch", Effect: "NoSchedule"}, {Key: "slow", Effect: "NoExecute"}}
		_, vms := e.grown(1)
		want := fmt.Sprintf(script, vms[0].Name, vms[0].ProviderID(), "a/b=c,pool=batch", "dedicated=batch:NoSchedule,slow:NoExecute")
		assert.Equal(t, want, strings.TrimLeft(vms[0].UserData, "\n"))
		assert.Equal(t, "cloud_init", vms[0].InitializedBy)
	})
}

func TestUserDataIsReadForEachVM(t *testing.T) {
	inSite(t, func(t *testing.T, e *site) {
		const config = `{"ignition": {"version": "3.4.0"}, "token": "%s"}`
		e.group().IgnitionFile = writeFile(t, fmt.Sprintf(config, "old"))
		s := e.serve()
		require.NoError(t, os.WriteFile(e.group().IgnitionFile, fmt.Appendf(nil, config, "new"), 0o600))
		require.NoError(t, s.Increase(workers, 1))
		s.Pass(settle)
		assert.Equal(t, fmt.Sprintf(config, "new"), e.VMs()[0].UserData)
		assert.Equal(t, "ignition", e.VMs()[0].InitializedBy)
	})
}

func TestBadUserDataIsRefusedWithoutBeingQuoted(t *testing.T) {
	for want, data := range map[string]ovirt.UserData{
		"cloudInit: the engine takes only cloud-config": {CloudInit: "#!/bin/sh\njoin " + joinToken},
		"is not valid YAML, at line":                    {CloudInit: "a: b\nc: [" + joinToken},
		"is not valid YAML":                             {CloudInit: "a: *" + joinToken},
		"must be one YAML document":                     {CloudInit: "a: b\n---\nc: " + joinToken},
		"each at the start of a line":                   {CloudInit: `{"a": "` + joinToken + `"}`},
		"${outrigger.token} is unknown":                 {CloudInit: "a: ${outrigger.token} " + joinToken},
		"control characters":                            {CloudInit: "a: \x00" + joinToken},
		"cloudInitFile: is empty":                       {CloudInitFile: writeFile(t, "#cloud-config\n")},
		"limit of 1 MiB":                                {CloudInitFile: writeFile(t, strings.Repeat(joinToken, 1<<16))},
		"ignition: is not JSON, at line 2":              {Ignition: "{\n" + joinToken},
		"has no ignition.version":                       {Ignition: `{"a": "` + joinToken + `"}`},
		"ignitionFile: open":                            {IgnitionFile: t.TempDir() + "/missing"},
	} {
		_, err := ovirt.Connect(t.Context(), ovirtsim.New(timing).Config(ovirt.GroupConfig{Name: workers, Max: 1, UserData: data}), clusterName, "", nil)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "abcdef")
	}
}

func TestAFaultThatQuotesUserDataIsNotPassedOn(t *testing.T) {
	inSites(t, map[string]ovirtsim.Refusal{
		"bad syntax":   {Status: 400, Detail: "unexpected " + joinToken},
		"an exception": {Status: 500, Detail: "[insert into vm_init values (" + joinToken + ")]"},
	}, func(t *testing.T, e *site, refusal ovirtsim.Refusal) {
		e.group().CloudInit = "token: " + joinToken
		e.refuse(ovirtsim.Create, refusal)
		s := e.serve()
		require.NoError(t, s.Increase(workers, 1))
		s.Pass(11 * time.Minute)
		shown := fmt.Sprint(s.Status(), s.Instances(workers), s.Logs.All())
		assert.Contains(t, shown, fmt.Sprint("HTTP ", refusal.Status))
		assert.NotContains(t, shown, joinToken)
	})
}
