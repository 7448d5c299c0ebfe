package main

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
)

func checkFlags(line string) error {
	command := rootCommand(func(context.Context, *flags) error { return nil })
	command.SetArgs(strings.Fields("--cloud-config=provider.yaml " + line))
	return command.Execute()
}

func TestFlagsThatOpenShiftAlwaysPassesAreAccepted(t *testing.T) {
	assert.NoError(t, checkFlags(`--logtostderr --record-duplicated-events --cloud-provider=externalgrpc --namespace=openshift-machine-api
		--max-bulk-soft-taint-count=0 --kube-api-content-type=application/json --v=1 --stderrthreshold=info
		--leader-elect-lease-duration=137s --leader-elect-renew-deadline=107s --leader-elect-retry-period=26s`))
}

func TestBadFlagsAreRefused(t *testing.T) {
	for line, want := range map[string]string{
		"--cloud-provider=aws":                     "run it as `outrigger serve`",
		"--scale-down-enabled false":               `unexpected argument "false"`,
		"--salvo-scale-up":                         "--salvo-scale-up is a flag of the stock autoscaler that is not supported",
		"--max-bulk-soft-taint-count=10":           "only 0 is supported",
		"--objects-file=f --objects-from-cluster":  "one or the other",
		"--leader-elect-lease-duration=10.5s":      "must be longer than --leader-elect-renew-deadline",
		"--leader-elect-resource-namespace=others": "must be that of --namespace",
		"--kube-client-burst=-1":                   "--kube-client-burst: must not be negative",
	} {
		assert.ErrorContains(t, checkFlags(line), want, line)
	}
}

func TestTheManualHasEveryFlag(t *testing.T) {
	manual, err := os.ReadFile("../../docs/core-flags.md")
	require.NoError(t, err)
	rootCommand(nil).Flags().VisitAll(func(flag *pflag.Flag) {
		assert.True(t, strings.Contains(string(manual), "`--"+flag.Name+"`"), flag.Name)
	})
}

func TestCloudConfigsAreChecked(t *testing.T) {
	good := writeFile(t, "address: provider.test:8086\ngrpc_timeout: 10s")
	_, err := dialProviders([]string{writeFile(t, "address: provider.test:8086\ngrpc_timeout: 10")}, zap.NewNop())
	assert.ErrorContains(t, err, "line 2: grpc_timeout")
	_, err = dialProviders([]string{good, good}, zap.NewNop())
	assert.ErrorContains(t, err, "both have the address provider.test:8086")
}

func TestHealthFailsOnlyWhenALoopIsOverdue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := &health{}
		after := func(wait time.Duration) int {
			time.Sleep(wait)
			reply := httptest.NewRecorder()
			h.ServeHTTP(reply, nil)
			return reply.Code
		}
		assert.Equal(t, http.StatusOK, after(time.Hour), "a standby")
		h.expectLoop(time.Minute)
		assert.Equal(t, http.StatusOK, after(time.Minute))
		assert.Equal(t, http.StatusInternalServerError, after(time.Second))
	})
}
