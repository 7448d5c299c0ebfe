package server_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/server"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

// selfSigned makes one certificate that serves as CA, server and client.
func selfSigned(t *testing.T) (server.TLSFiles, []tls.Certificate) {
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
	return server.TLSFiles{Cert: path, Key: write("PRIVATE KEY", key), CA: path}, []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}}
}

func TestListenNeedsTLSBeyondLoopback(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		_, _, err := server.Listen(address, server.TLSFiles{}, false)
		assert.ErrorContains(t, err, "can be reached from other hosts", address)
	}
}

func TestListenRefusesUnusableTLSSettings(t *testing.T) {
	good, _ := selfSigned(t)
	for want, files := range map[string]server.TLSFiles{
		"missing: --cert":          {Key: good.Key, CA: good.CA},
		"missing: --key-cert":      {Cert: good.Cert, CA: good.CA},
		"missing: --ca-cert":       {Cert: good.Cert, Key: good.Key},
		"--cert and --key-cert":    {Cert: good.Key, Key: good.Cert, CA: good.CA},
		"holds no PEM certificate": {Cert: good.Cert, Key: good.Key, CA: good.Key},
		"--insecure contradicts":   good,
	} {
		_, _, err := server.Listen("127.0.0.1:0", files, true)
		assert.ErrorContains(t, err, want)
	}
}

func TestMutualTLSLetsInOnlyTheCAsClients(t *testing.T) {
	files, trusted := selfSigned(t)
	_, stranger := selfSigned(t)
	listener, config, err := server.Listen("127.0.0.1:0", files, false)
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() {
		done <- server.Run(ctx, server.Options{Backends: []groups.Backend{backend("m")}, Listener: listener, TLS: config, Log: zap.NewNop()})
	}()
	defer func() { stop(); assert.NoError(t, <-done) }()

	call := func(transport credentials.TransportCredentials) error {
		conn, err := grpc.NewClient("passthrough:///"+listener.Addr().String(), grpc.WithTransportCredentials(transport))
		require.NoError(t, err)
		defer func() { assert.NoError(t, conn.Close()) }()
		_, err = pb.NewCloudProviderClient(conn).GPULabel(ctx, &pb.GPULabelRequest{})
		return err
	}
	with := func(certificates []tls.Certificate) credentials.TransportCredentials {
		return credentials.NewTLS(&tls.Config{RootCAs: config.ClientCAs, Certificates: certificates})
	}
	require.NoError(t, call(with(trusted)))
	for _, transport := range []credentials.TransportCredentials{with(stranger), with(nil), insecure.NewCredentials()} {
		servertest.RequireCode(t, codes.Unavailable, call(transport))
	}
}
