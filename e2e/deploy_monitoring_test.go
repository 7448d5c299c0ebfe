//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
	"github.com/outrigger-autoscaler/outrigger/providers/machineset/machinesim"
)

// prometheus is the URL of a real server.
type prometheus string

func startPrometheus(t *testing.T, rules string, targets ...string) prometheus {
	address := harness.FreeAddress(t)
	config := harness.WriteFile(t, "prometheus.yaml", fmt.Sprintf(`
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs: [{job_name: outrigger/outrigger, static_configs: [{targets: ["%s"]}]}]
`, harness.WriteFile(t, "rules.yaml", rules), strings.Join(targets, `", "`)))
	harness.Start(t, harness.Command(t, harness.Tool(t, "prometheus"), "--config.file="+config, "--web.listen-address="+address)).WaitForPort(address)
	return prometheus("http://" + address)
}

// await waits until each query has a result.
func (p prometheus) await(t *testing.T, queries ...string) {
	t.Helper()
	harness.Eventually(t, func(t *assert.CollectT) {
		for _, query := range queries {
			page, err := harness.Get(string(p) + "/api/v1/query?query=" + url.QueryEscape(query))
			require.NoError(t, err)
			require.Contains(t, page, `"metric":`, query)
		}
	})
}

func (p prometheus) awaitAlert(t *testing.T, name, labels string) {
	t.Helper()
	p.await(t, fmt.Sprintf(`ALERTS{alertname="Outrigger%s", %s}`, name, labels))
}

var (
	// Without these, what is left of an expression is its selectors, numbers and operators.
	functionsAndKeywords = regexp.MustCompile(`\b(by|on|ignoring) \([^)]*\)|\w+\(|\b(sum|min|max|and|unless)\b|\[\w+\]`)
	seriesSelector       = regexp.MustCompile(`\b[a-zA-Z_]\w*(\{[^}]*\})?`)
)

func selectorsIn(expression string) []string {
	return seriesSelector.FindAllString(functionsAndKeywords.ReplaceAllString(expression, " "), -1)
}

func alertSelectors(t *testing.T, rules string) (selectors []string) {
	var file struct {
		Groups []struct{ Rules []struct{ Expr string } }
	}
	require.NoError(t, json.Unmarshal([]byte(rules), &file))
	for _, group := range file.Groups {
		for _, rule := range group.Rules {
			require.NotEmpty(t, selectorsIn(rule.Expr))
			selectors = append(selectors, selectorsIn(rule.Expr)...)
		}
	}
	require.NotEmpty(t, selectors)
	return selectors
}

// dashboardQueries gives what Grafana would ask with every variable at All.
func dashboardQueries(t *testing.T, text string) (queries []string) {
	var dashboard struct {
		Panels     []struct{ Targets []struct{ Expr string } }
		Templating struct{ List []struct{ Query string } }
	}
	filled := strings.NewReplacer("$job", ".*", "$backend", ".*", "$group", ".*", "$__rate_interval", "1m").Replace(text)
	require.NoError(t, json.Unmarshal([]byte(filled), &dashboard))
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(append(queries, target.Expr), selectorsIn(target.Expr)...)
		}
	}
	require.NotEmpty(t, queries)
	for _, variable := range dashboard.Templating.List {
		if parts := regexp.MustCompile(`^label_values\((.*), (\w+)\)$`).FindStringSubmatch(variable.Query); parts != nil {
			queries = append(queries, fmt.Sprintf(`%s and on (%s) {__name__=~"outrigger_.*", %[2]s!=""}`, parts[1], parts[2]))
		}
	}
	return queries
}

func TestDeployDashboardAndAlertsReadRealMetrics(t *testing.T) {
	t.Parallel()
	s := startSite(t, "core", machinesim.Set{}, "--set=monitoring.prometheusOperator=true,monitoring.dashboard=true",
		`--set-json=providers.aws.config.polling={"rest": "1s"}`, `--set-json=providers.aws.config.groups=[{"id": "paused", "paused": true}]`)
	for name, alter := range map[string]func(*awssim.Group){
		"sold-out": func(g *awssim.Group) { g.LaunchError = awssim.SoldOut },
		"slow":     func(g *awssim.Group) { g.BootTime = time.Hour },
		"frozen":   func(g *awssim.Group) { g.Tags["k8s.io/cluster-autoscaler/node-template/taint/x"] = "x:Nope" },
		"paused":   func(*awssim.Group) {},
	} {
		group := prodGroup(name)
		group.InstanceType, group.Tags[enabledTag] = "m5.large", "true"
		alter(&group)
		s.aws.AddGroup(group)
	}
	s.StartScheduler()
	racks, aws, core := s.Run("outrigger-racks", "racks"), s.Run("outrigger-aws", "aws"), s.Run(autoscalerPod, "autoscaler")
	client := aws.Dial(s.Client(autoscalerPod))
	require.NoError(t, increase(t.Context(), client, "slow", 1))
	rules := s.Kubectl("get", "prometheusrule/outrigger", "-n", harness.ReleaseName, "-o", "jsonpath={.spec}")
	server := startPrometheus(t, rules, racks.Metrics, aws.Metrics, core.Metrics)
	server.await(t, "count(up == 1) == 3")

	s.AddPods(nodeSized(awsPool), 4)
	s.AddPods(nodeSized("sold-out"), 1)
	require.NoError(t, os.WriteFile(filepath.Join(racks.Root, "etc/outrigger/config/outrigger.yaml"), []byte("backends: 7"), 0o600))
	server.awaitAlert(t, "ConfigRefused", "")
	server.awaitAlert(t, "GroupAtMaximum", `group="web"`)
	server.awaitAlert(t, "ProvisioningFails", `group="sold-out"`)
	server.awaitAlert(t, "GroupStuck", `group="slow"`)
	server.awaitAlert(t, "GroupFrozen", `group="frozen"`)
	server.await(t, `outrigger_group_paused{group="paused"} == 1 unless on (group) ALERTS`)

	s.aws.Deny("SetDesiredCapacity")
	harness.Eventually(t, func(c *assert.CollectT) {
		require.Error(c, increase(t.Context(), client, "slow", 1))
		page, _ := harness.Get(string(server) + "/api/v1/alerts")
		assert.Contains(c, page, "OutriggerWritesFail")
	})
	server.await(t, alertSelectors(t, rules)...)
	server.await(t, dashboardQueries(t, s.Kubectl("get", "configmap/outrigger", "-n", harness.ReleaseName, "-o", `jsonpath={.data.outrigger\.json}`))...)

	s.aws.Deny("DescribeAutoScalingGroups")
	server.awaitAlert(t, "BackendDown", `backend="aws"`)
	racks.Kill()
	aws.Kill()
	server.awaitAlert(t, "InstanceDown", "")
	server.awaitAlert(t, "Absent", "")
}
