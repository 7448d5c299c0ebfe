//go:build e2e || bench

package harness

// StartCore runs outrigger-core over the providers, with its delays cut to seconds. The
// arguments override those. It has the stock autoscaler's metrics, so it is read as that is.
func (c *Cluster) StartCore(providers []*Provider, args ...string) *StockAutoscaler {
	c.t.Helper()
	address := FreeAddress(c.t)
	flags := []string{
		"--cloud-provider=externalgrpc", "--kubeconfig=" + c.Kubeconfig, "--address=" + address, "--leader-elect=false",
		"--scan-interval=" + ScanInterval.String(), "--scale-down-unneeded-time=3s", "--scale-down-delay-after-add=3s",
		"--scale-down-delay-after-failure=3s", "--node-delete-delay-after-taint=1s",
	}
	for _, provider := range providers {
		flags = append(flags, "--cloud-config="+WriteFile(c.t, "provider.yaml", "address: "+provider.Address))
	}
	process := Start(c.t, Command(c.t, Binary(c.t, "outrigger-core"), append(flags, args...)...))
	process.WaitForPort(address)
	return &StockAutoscaler{process, "http://" + address + "/metrics"}
}
