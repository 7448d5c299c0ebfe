//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
)

// mount is a folder whose files change as the kubelet changes a ConfigMap's or a Secret's.
type mount struct {
	t      *testing.T
	folder string
}

func (m mount) path(name string) string { return filepath.Join(m.folder, name) }

func (m mount) swap(files map[string]string) mount {
	data := m.t.TempDir()
	for name, text := range files {
		require.NoError(m.t, os.WriteFile(filepath.Join(data, name), []byte(text), 0o600))
		_ = os.Symlink(filepath.Join("..data", name), m.path(name)) // it is there from the second swap on
	}
	require.NoError(m.t, os.Symlink(data, m.path("..next")))
	require.NoError(m.t, os.Rename(m.path("..next"), m.path("..data")))
	return m
}

func awsConfig(url, groups string) string {
	return fmt.Sprintf("polling: {rest: 1s, busy: 100ms}\nbackends: [{aws: {endpoints: {autoscaling: %[1]q, ec2: %[1]q, eks: %[1]q}, groups: [%s]}}]\n", url, groups)
}

func waitForBounds(t *testing.T, provider *harness.Provider, want string) {
	t.Helper()
	harness.Eventually(t, func(c *assert.CollectT) {
		reply, err := provider.NodeGroups(t.Context(), &pb.NodeGroupsRequest{})
		require.NoError(c, err)
		var bounds []string
		for _, group := range reply.GetNodeGroups() {
			bounds = append(bounds, fmt.Sprintf("%s %d:%d", group.GetId(), group.GetMinSize(), group.GetMaxSize()))
		}
		assert.Equal(c, want, strings.Join(bounds, ", "))
	})
}

func waitForMetric(t *testing.T, provider *harness.Provider, line string) {
	t.Helper()
	harness.Eventually(t, func(c *assert.CollectT) {
		page, _ := harness.Get(provider.MetricsURL + "/metrics")
		assert.True(c, strings.Contains(page, "\n"+line+"\n"), line)
	})
}

func TestEditsOfTheConfigApplyLive(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	aws := startAccount(t, awssim.Group{Name: "web", Max: 9, Desired: 3}, awssim.Group{Name: "batch", Max: 9, Desired: 2})
	files := mount{t, t.TempDir()}
	edit := func(text string) { files.swap(map[string]string{"outrigger.yaml": text}) }
	edit(awsConfig(aws.URL, "{name: web, max: 5}"))
	provider := harness.Serve(t, "--config="+files.path("outrigger.yaml"))

	both := awsConfig(aws.URL, "{name: web, max: 7}, {name: batch}")
	edit(both)
	waitForBounds(t, provider, "batch 0:9, web 0:7")

	edit(both + "groups: [{id: batch, paused: true}, {id: web, schedules: [{min: 3, timeZone: Asia/Tokyo}]}]")
	waitForBounds(t, provider, "batch 2:2, web 3:7")
	assert.ErrorContains(t, increase(ctx, provider, "batch", 1), "paused")
	assert.ErrorContains(t, deleteNode(ctx, provider, "web", &pb.ExternalGrpcNode{ProviderID: aws.Instances("web")[0].ProviderID()}), "minimum of 3")

	for bad, cause := range map[string]string{
		both + "pause: true":                                       `unknown key \"pause\"`,
		both + "leaseNamespace: other":                             "leaseNamespace: this change needs a restart",
		awsConfig("http://"+harness.FreeAddress(t), "{name: web}"): "cannot be read with the new settings",
	} {
		edit(bad)
		harness.Eventually(t, func(t *assert.CollectT) { assert.Contains(t, provider.Log(), cause) })
		waitForMetric(t, provider, "outrigger_config_ok 0")
		waitForBounds(t, provider, "batch 2:2, web 3:7")
	}

	edit(awsConfig(aws.URL, "{name: web}"))
	waitForBounds(t, provider, "web 0:9")
	waitForMetric(t, provider, "outrigger_config_ok 1")
	require.NoError(t, increase(ctx, provider, "web", 1))
	waitForMetric(t, provider, `outrigger_provisioning_duration_seconds_count{backend="aws",group="web"} 1`)
	assert.Equal(t, []int{4, 2}, aws.sizes())
	assert.Empty(t, aws.Terminated(), "a group that is dropped loses no machine")
}

func TestSwappedAWSKeysAreUsed(t *testing.T) {
	t.Parallel()
	aws := startAccount(t, awssim.Group{Name: "web", Max: 5})
	var signature atomic.Value
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		signature.Store(r.Header.Get("Authorization"))
		aws.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	keys := func(id string) map[string]string {
		return map[string]string{"keys": "[default]\naws_access_key_id = " + id + "\naws_secret_access_key = dummy\n"}
	}
	files := mount{t, t.TempDir()}.swap(keys("FIRST"))
	command := harness.Command(t, harness.Binary(t, "outrigger"), "serve", "--config="+harness.WriteFile(t, "outrigger.yaml", awsConfig(front.URL, "{name: web}")))
	command.Env = append(command.Env, "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=", "AWS_SHARED_CREDENTIALS_FILE="+files.path("keys"))
	waitForBounds(t, harness.StartProvider(t, command), "web 0:5")
	require.Contains(t, signature.Load(), "FIRST")

	files.swap(keys("SECOND"))
	harness.Eventually(t, func(t *assert.CollectT) { assert.Contains(t, signature.Load(), "SECOND") })
}

func TestADryRunChangesNothing(t *testing.T) {
	t.Parallel()
	aws := startAccount(t, awssim.Group{Name: "web", Max: 5, Desired: 2})
	provider := harness.Serve(t, aws.config(), "--dry-run")
	waitForBounds(t, provider, "web 2:5")
	assert.ErrorContains(t, increase(t.Context(), provider, "web", 2), "dry run: would change the target from 2 to 4")
	assert.ErrorContains(t, increase(t.Context(), provider, "web", 4), "maximum of 5")
	err := deleteNode(t.Context(), provider, "web", &pb.ExternalGrpcNode{ProviderID: aws.Instances("web")[0].ProviderID()})
	assert.Equal(t, codes.FailedPrecondition, status.Code(err))
	assert.Equal(t, []int{2}, aws.sizes())
	assert.Contains(t, provider.Log(), "dry run: would remove 1 machines")
}
