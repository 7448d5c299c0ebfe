//go:build e2e || bench

package harness

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
)

// Region is the AWS region of every process.
const Region = "us-east-1"

// AWS is a simulated account on a loopback port.
type AWS struct {
	*awssim.Sim
	URL string
}

// StartAWS serves an account with the groups.
func StartAWS(t testing.TB, groups ...awssim.Group) AWS {
	sim := awssim.New()
	for _, group := range groups {
		sim.AddGroup(group)
	}
	server := httptest.NewServer(sim)
	t.Cleanup(server.Close)
	return AWS{sim, server.URL}
}

// ServiceOverrides writes the --cloud-config file that sends every AWS call to url.
// The stock provider has no other way: it ignores AWS_ENDPOINT_URL for Auto Scaling.
func ServiceOverrides(t testing.TB, url string) string {
	var ini strings.Builder
	for i, service := range []string{"autoscaling", "ec2", "eks"} {
		fmt.Fprintf(&ini, "[ServiceOverride \"%d\"]\nService=%s\nRegion=%s\nURL=%s\nSigningRegion=%[3]s\n\n", i+1, service, Region, url)
	}
	return WriteFile(t, "cloud.ini", ini.String())
}
