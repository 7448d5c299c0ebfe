package server_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/server"
)

// selfSigned makes one certificate that serves as CA, server and client.
func selfSigned(t *testing.T) server.TLSFiles {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	fields := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true}
	certificate, err := x509.CreateCertificate(rand.Reader, fields, fields, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	write := func(kind string, content []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600))
		return path
	}
	path := write("CERTIFICATE", certificate)
	return server.TLSFiles{Cert: path, Key: write("PRIVATE KEY", key), CA: path}
}

func TestListenNeedsTLSBeyondLoopback(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		_, _, err := server.Listen(address, server.TLSSettings{}, false)
		assert.ErrorContains(t, err, "can be reached from other hosts", address)
	}
}

func TestListenRefusesUnusableTLSSettings(t *testing.T) {
	good := selfSigned(t)
	for want, files := range map[string]server.TLSFiles{
		"missing: --cert":          {Key: good.Key, CA: good.CA},
		"missing: --key-cert":      {Cert: good.Cert, CA: good.CA},
		"missing: --ca-cert":       {Cert: good.Cert, Key: good.Key},
		"--cert and --key-cert":    {Cert: good.Key, Key: good.Cert, CA: good.CA},
		"holds no PEM certificate": {Cert: good.Cert, Key: good.Key, CA: good.Key},
		"--insecure contradicts":   good,
	} {
		_, _, err := server.Listen("127.0.0.1:0", server.TLSSettings{TLSFiles: files}, true)
		assert.ErrorContains(t, err, want)
	}
}

func TestTLSFilesMayBeSavedOnWindows(t *testing.T) {
	files := selfSigned(t)
	for _, path := range []string{files.Cert, files.Key} {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, []byte("\ufeff"+strings.ReplaceAll(string(text), "\n", "\r\n")), 0o600))
	}
	assert.NoError(t, server.TLSSettings{TLSFiles: files}.Check())
}
