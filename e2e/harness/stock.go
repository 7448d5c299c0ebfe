//go:build e2e || bench

package harness

import (
	"net"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// ScanInterval is the stock autoscaler's time between loops in these tests.
const ScanInterval = time.Second

// StockBinary returns the path in an environment variable, or "" if it is unset.
// The stock binaries fall back to real AWS hosts, so they are refused unless
// loopback is all there is.
func StockBinary(t testing.TB, variable string) string {
	t.Helper()
	path := os.Getenv(variable)
	if path == "" {
		return ""
	}
	interfaces, err := net.Interfaces()
	require.NoError(t, err)
	for _, device := range interfaces {
		// A new namespace may have tunnel devices, which are down.
		if device.Flags&net.FlagUp != 0 && device.Flags&net.FlagLoopback == 0 {
			t.Fatalf("%s runs only in a network namespace with nothing but loopback, and this one has %s: use make, or go test -exec e2e/isolate", variable, device.Name)
		}
	}
	return path
}

// NeedStockAutoscaler skips the test unless STOCK_AUTOSCALER is set.
func NeedStockAutoscaler(t testing.TB) string {
	t.Helper()
	path := StockBinary(t, "STOCK_AUTOSCALER")
	if path == "" {
		t.Skip("STOCK_AUTOSCALER is not set to a cluster-autoscaler binary")
	}
	return path
}

// StockAutoscaler is an unmodified cluster-autoscaler.
type StockAutoscaler struct {
	*Process
	metricsURL string
}

// StartStockAutoscaler runs it against a provider, with its delays cut to
// seconds. The arguments override those.
func (c *Cluster) StartStockAutoscaler(provider *Provider, args ...string) *StockAutoscaler {
	c.t.Helper()
	address := FreeAddress(c.t)
	process := Start(c.t, Command(c.t, NeedStockAutoscaler(c.t), append([]string{
		"--cloud-provider=externalgrpc", "--cloud-config=" + WriteFile(c.t, "provider.yaml", "address: "+provider.Address),
		"--kubeconfig=" + c.Kubeconfig, "--address=" + address, "--leader-elect=false", "--v=1",
		"--scan-interval=" + ScanInterval.String(), "--scale-down-unneeded-time=5s",
		"--scale-down-delay-after-add=5s", "--scale-down-delay-after-delete=5s", "--scale-down-delay-after-failure=5s",
		"--unremovable-node-recheck-timeout=1s", "--node-delete-delay-after-taint=1s",
	}, args...)...))
	process.WaitForPort(address)
	return &StockAutoscaler{process, "http://" + address + "/metrics"}
}

// Metric reads one series, named as on the metrics page less "cluster_autoscaler_". An absent one is 0.
func (a *StockAutoscaler) Metric(t require.TestingT, series string) float64 {
	page, err := Get(a.metricsURL)
	require.NoError(t, err)
	for line := range strings.Lines(page) {
		if text, found := strings.CutPrefix(line, "cluster_autoscaler_"+series+" "); found {
			value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			require.NoError(t, err)
			return value
		}
	}
	return 0
}

// RunFor waits for as many more loops as fit in d. Unlike a sleep, it proves
// that the autoscaler had its chances to do harm.
func (a *StockAutoscaler) RunFor(d time.Duration) {
	a.t.Helper()
	const loops = `function_duration_seconds_count{function="main"}`
	goal := a.Metric(a.t, loops) + float64(d/ScanInterval)
	time.Sleep(d)
	Eventually(a.t, func(t *assert.CollectT) { assert.GreaterOrEqual(t, a.Metric(t, loops), goal) })
}

// MetricsURL is the address of the whole metrics page.
func (a *StockAutoscaler) MetricsURL() string { return a.metricsURL }
