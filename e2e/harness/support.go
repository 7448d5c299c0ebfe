//go:build e2e || bench

package harness

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	// patience only ends a wait that would never succeed; it is no measure of speed.
	patience     = 3 * time.Minute
	pollInterval = 100 * time.Millisecond
)

// Eventually retries check until all its assertions hold.
func Eventually(t testing.TB, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, patience, pollInterval)
}

// Ports lie below the ephemeral range, so no outgoing connection takes one
// between its choice and its use.
const firstPort, portCount = 10000, 22000

var (
	portOffset = rand.Int32N(portCount)
	portsTried atomic.Int32
)

// FreeAddress returns an unused loopback address, a different one each time.
func FreeAddress(t testing.TB) string {
	t.Helper()
	for range portCount {
		address := fmt.Sprintf("127.0.0.1:%d", firstPort+(portOffset+portsTried.Add(1))%portCount)
		if listener, err := net.Listen("tcp", address); err == nil {
			require.NoError(t, listener.Close())
			return address
		}
	}
	t.Fatal("no free port on loopback")
	return ""
}

// Port returns the port of an address.
func Port(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}

// WaitForPort returns as soon as the process accepts connections, closely enough to time its start.
func (p *Process) WaitForPort(address string) {
	p.t.Helper()
	p.WaitUntil(5*time.Millisecond, func() error {
		connection, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return connection.Close()
	})
}

// WriteFile puts text in a temporary file and returns its path.
func WriteFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// Get fetches a page. Any status but 200 is an error.
func Get(url string) (string, error) {
	reply, err := (&http.Client{Timeout: 10 * time.Second}).Get(url)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	page, err := io.ReadAll(reply.Body)
	if reply.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s: %s", url, reply.Status, page)
	}
	return string(page), err
}
