package remote_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/outrigger-autoscaler/outrigger/core/remote"
	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
)

func TestDialNamesTheBadField(t *testing.T) {
	for want, config := range map[string]remote.Config{
		"address: must be host:port": {Address: "https://example.test:8086"},
		"address: must be":           {Address: "example.test"},
		"key: missing":               {Address: "example.test:1", CACert: "ca.pem"},
		"cert and key: open":         {Address: "example.test:1", Key: "absent", Cert: "absent", CACert: "absent"},
		"key: must be the path":      {Address: "example.test:1", Key: "-----BEGIN secret", Cert: "c", CACert: "c"},
	} {
		_, err := remote.Dial(config, zap.NewNop())
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "secret")
	}
}

// issue writes a key and a certificate for loopback that is its own authority, and gives a server's settings for them.
func issue(t *testing.T, file string) *tls.Config {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	require.NoError(t, os.WriteFile(file, text, 0o600))
	pool := x509.NewCertPool()
	require.True(t, pool.AppendCertsFromPEM(text))
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}}, ClientCAs: pool, ClientAuth: tls.RequireAndVerifyClientCert}
}

func TestSwappedTLSFilesAreUsed(t *testing.T) {
	folder := t.TempDir()
	mounted, renewed := filepath.Join(folder, "mounted"), filepath.Join(folder, "renewed")
	issue(t, mounted)
	server := grpc.NewServer(grpc.Creds(credentials.NewTLS(issue(t, renewed))))
	pb.RegisterCloudProviderServer(server, &stock{})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	provider, err := remote.Dial(remote.Config{Address: listener.Addr().String(), Key: mounted, Cert: mounted, CACert: mounted}, zap.NewNop())
	require.NoError(t, err)
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	t.Cleanup(server.Stop)
	running.Go(func() { _ = server.Serve(listener) })
	running.Go(func() { provider.Run(t.Context(), func() {}) })

	require.Eventually(t, func() bool {
		err := provider.State().Err
		return err != nil && strings.Contains(err.Error(), "certificate")
	}, time.Minute, 10*time.Millisecond)
	require.NoError(t, os.Rename(renewed, mounted))
	require.Eventually(t, func() bool { return provider.State().Known }, time.Minute, 10*time.Millisecond)
}

func TestTLSFilesAreReadAsAnyEditorSavesThem(t *testing.T) {
	for _, saved := range []encoding.Encoding{unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)} {
		file := filepath.Join(t.TempDir(), "tls.pem")
		issue(t, file)
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		text, err = saved.NewEncoder().Bytes(text)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(file, text, 0o600))
		_, err = remote.Dial(remote.Config{Address: "127.0.0.1:1", Key: file, Cert: file, CACert: file}, zap.NewNop())
		assert.NoError(t, err, saved)
	}
}
