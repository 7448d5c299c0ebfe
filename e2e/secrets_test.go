//go:build e2e

package e2e

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
)

// A proxy's or a debug build's error page repeats the request, credentials and all.
func TestNoSecretShows(t *testing.T) {
	t.Parallel()
	const password, token = "hunter2-password", "hunter2-token"
	cluster := harness.StartCluster(t)
	for name, page := range map[string]struct {
		code         int
		kind, format string
	}{
		"plain":      {http.StatusBadGateway, "text/plain", "%s"},
		"HTML":       {http.StatusUnauthorized, "text/html", "<html><body>%s</body></html>"},
		"no failure": {http.StatusOK, "application/json", "%s"},
	} {
		t.Run(name, func(t *testing.T) {
			echo := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				request, _ := httputil.DumpRequest(r, true)
				w.Header().Set("Content-Type", page.kind)
				w.WriteHeader(page.code)
				fmt.Fprintf(w, page.format, html.EscapeString(string(request)))
			}))
			t.Cleanup(echo.Close)
			ca := harness.WriteFile(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: echo.Certificate().Raw})))
			flags := []string{"--kubeconfig=" + cluster.Kubeconfig, "--config=" + harness.WriteFile(t, "outrigger.yaml", fmt.Sprintf(`
clusterName: test
backends:
- aws: {endpoints: {autoscaling: %[1]q, ec2: %[1]q, eks: %[1]q}, groups: [{name: web}]}
- ovirt:
    {url: %[1]q, caFile: %[2]q, username: u@internal, passwordEnv: PASSWORD,
     groups: [{name: vms, max: 2, cluster: c, template: t, cloudInit: "runcmd: [join %[3]s]"}]}
- baremetal:
    tls: {caFile: %[2]q}
    credentials: {usernameEnv: BMC_USER, passwordEnv: PASSWORD}
    groups: [{name: rack, hosts: [{name: one, bmc: "redfish://%[4]s"}]}]
`, echo.URL, ca, token, strings.TrimPrefix(echo.URL, "https://")))}
			command := func(args ...string) *exec.Cmd {
				c := harness.Command(t, harness.Binary(t, "outrigger"), append(args, flags...)...)
				c.Env = append(c.Env, "BMC_USER=u", "PASSWORD="+password, "AWS_SECRET_ACCESS_KEY="+password, "AWS_SESSION_TOKEN="+token, "AWS_CA_BUNDLE="+ca)
				return c
			}
			metricsAddress := harness.FreeAddress(t)
			provider := harness.StartProvider(t, command("serve", "-v=9", "--metrics-address="+metricsAddress))
			var status string
			harness.Eventually(t, func(c *assert.CollectT) {
				status, _ = outrigger(t, "status", "--address="+provider.Address, "-o=json")
				assert.Equal(c, 3, strings.Count(status, `"error": {`), status)
			})
			metrics, err := harness.Get("http://" + metricsAddress + "/metrics")
			require.NoError(t, err)
			checked, _ := command("check").CombinedOutput()
			require.Equal(t, 3, strings.Count(string(checked), "FAULT: back end"), string(checked))

			all := strings.Join([]string{status, metrics, string(checked), increase(t.Context(), provider, "vms", 1).Error(), provider.Log()}, "\n")
			assert.NotContains(t, all, "hunter2")
			assert.NotContains(t, all, base64.StdEncoding.EncodeToString([]byte("u:"+password)))
		})
	}
}
