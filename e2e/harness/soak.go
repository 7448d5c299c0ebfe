//go:build e2e && soak

package harness

// MetricsURL is the address of the whole metrics page.
func (a *StockAutoscaler) MetricsURL() string { return a.metricsURL }
