package main

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/cmd/internal/yamlfile"
)

// A config file is refused or wholly valid, and reads the same when Windows has saved it. Nothing is connected to.
func FuzzConfig(f *testing.F) {
	f.Add(`
polling: {rest: 30s, busy: 1s}
groups: [{id: web, paused: no, schedules: [{min: 2, days: [mon-fri], from: "8:00", to: 6pm, timeZone: UTC}]}]
backends:
- aws:
    discover: [{tags: {team: a}}]
    groups:
    - &web {name: web, min: 0, max: 3, labels: {a: b}, taints: ["a=b:NoSchedule"], resources: {memory: 8Gi}, pricePerHour: 0.1}
    - {<<: *web, name: batch, options: {scaleDownUtilizationThreshold: 50%}}
`)
	f.Add(`
clusterName: prod
backends:
- ovirt:
    url: https://engine.invalid
    username: a@b
    passwordEnv: PASSWORD
    groups: [{name: vms, max: 2, cluster: c, template: t, cpu: {sockets: 2}, memory: 8Gi}]
- baremetal:
    credentials: {directory: secret}
    timeouts: {shutdown: 5s}
    groups: [{name: rack, hosts: [{name: a, bmc: "redfish://a.invalid"}, {name: b, bmc: "[fd00::5]"}]}]
- machineset: {namespaces: [machines], groups: [{name: machines/workers}]}
`)
	f.Add("backends: &a [*a]")
	f.Fuzz(func(t *testing.T, text string) {
		var clean, saved config
		err := yamlfile.Decode([]byte(text), &clean)
		if utf8.ValidString(text) && !strings.ContainsAny(text, "\r\ufeff") {
			savedErr := yamlfile.Decode([]byte("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")), &saved)
			require.Equal(t, err == nil, savedErr == nil, "%v, but %v", err, savedErr)
			if err == nil {
				require.Equal(t, clean, saved)
			}
		}
		if err != nil {
			return
		}
		require.NoError(t, clean.Validate())
		require.NoError(t, clean.Polling.Validate())
		for _, backend := range clean.Backends {
			require.Len(t, backend.given(), 1)
		}
		for _, steering := range clean.Groups {
			require.NoError(t, steering.Validate())
			for _, schedule := range steering.Schedules {
				require.NoError(t, schedule.Validate())
			}
		}
	})
}
