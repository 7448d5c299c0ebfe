//go:build e2e

package e2e

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
)

func TestASwappedManagementKubeconfigIsUsed(t *testing.T) {
	t.Parallel()
	var sawSecond atomic.Bool
	management := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer second" {
			sawSecond.Store(true)
		}
		w.WriteHeader(http.StatusUnauthorized)
	}))
	t.Cleanup(management.Close)
	kubeconfig := func(token string) map[string]string {
		return map[string]string{"kubeconfig": `{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c, user: c}}],
  clusters: [{name: c, cluster: {server: "` + management.URL + `", insecure-skip-tls-verify: true}}], users: [{name: c, user: {token: ` + token + `}}]}`}
	}
	files := mount{t, t.TempDir()}.swap(kubeconfig("first"))
	provider := harness.ServeUnready(t, "--config="+harness.WriteFile(t, "outrigger.yaml", "backends: [{machineset: {kubeconfig: "+files.path("kubeconfig")+"}}]"))
	harness.Eventually(t, func(t *assert.CollectT) { assert.Contains(t, provider.Log(), "cannot read a back end") })

	files.swap(kubeconfig("second"))
	harness.Eventually(t, func(t *assert.CollectT) { assert.True(t, sawSecond.Load()) })
}
