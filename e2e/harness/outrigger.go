//go:build e2e || bench

package harness

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	outriggerpb "github.com/outrigger-autoscaler/outrigger/proto/outrigger/v1"
)

// build brings bin/ up to date, so that a test never runs a stale binary.
var build = sync.OnceValues(func() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("go env: %w", err)
	}
	command := exec.Command("go", "build", "-tags=grpcnotrace", "-o", "bin/", "./cmd/...")
	command.Dir = filepath.Dir(strings.TrimSpace(string(goMod)))
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	return filepath.Join(command.Dir, "bin"), nil
})

// Binary returns the path of one of this repository's commands, freshly built.
func Binary(t testing.TB, name string) string {
	t.Helper()
	folder, err := build()
	require.NoError(t, err)
	return filepath.Join(folder, name)
}

// Provider is a provider process, ours or not, with a plain-text client.
type Provider struct {
	*Process
	pb.CloudProviderClient
	outriggerpb.ProviderServiceClient
	Address string
	// MetricsURL is the root of /metrics, /healthz and /readyz. Only Serve sets it.
	MetricsURL string
}

// StartProvider adds --address to a command, runs it and waits until it listens.
func StartProvider(t testing.TB, command *exec.Cmd) *Provider {
	t.Helper()
	address := FreeAddress(t)
	command.Args = append(command.Args, "--address="+address)
	process := Start(t, command)
	process.WaitForPort(address)
	connection, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	t.Cleanup(func() { _ = connection.Close() })
	return &Provider{
		Process: process, Address: address,
		CloudProviderClient: pb.NewCloudProviderClient(connection), ProviderServiceClient: outriggerpb.NewProviderServiceClient(connection),
	}
}

// Serve runs `outrigger serve` with the arguments and waits until it is ready.
func Serve(t testing.TB, args ...string) *Provider {
	t.Helper()
	p := ServeUnready(t, args...)
	p.WaitUntilReady()
	return p
}

// ServeUnready is Serve without the wait for a first listing.
func ServeUnready(t testing.TB, args ...string) *Provider {
	t.Helper()
	metrics := FreeAddress(t)
	p := StartProvider(t, Command(t, Binary(t, "outrigger"), append([]string{"serve", "--metrics-address=" + metrics}, args...)...))
	p.WaitForPort(metrics)
	p.MetricsURL = "http://" + metrics
	return p
}

// WaitUntilReady waits for /readyz.
func (p *Provider) WaitUntilReady() {
	p.t.Helper()
	p.WaitUntil(pollInterval, func() error {
		_, err := Get(p.MetricsURL + "/readyz")
		return err
	})
}
