//go:build e2e

package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
)

// selfSigned writes a certificate for loopback that is its own authority, for a server or a client.
func selfSigned(t *testing.T, name string) (certFile, keyFile string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	certPEM, err := cert.EncodeCertificates(&x509.Certificate{Raw: der})
	require.NoError(t, err)
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	require.NoError(t, err)
	return harness.WriteFile(t, name+".crt", string(certPEM)), harness.WriteFile(t, name+".key", string(keyPEM))
}

func TestMutualTLSAdmitsOnlyTheCAsClients(t *testing.T) {
	t.Parallel()
	serverCert, serverKey := selfSigned(t, "server")
	clientCert, clientKey := selfSigned(t, "client")
	otherCert, otherKey := selfSigned(t, "other")
	aws := startAccount(t, awssim.Group{Name: "web", Max: 5})
	provider := harness.Serve(t, aws.config(), "--cert="+serverCert, "--key-cert="+serverKey, "--ca-cert="+clientCert)
	grow := func(flags ...string) (string, error) {
		return grpcurl(t, append(flags, "-d", `{"id": "web", "delta": 1}`, provider.Address, cloudProvider+"/NodeGroupIncreaseSize")...)
	}

	for name, flags := range map[string][]string{
		"plain text":          {"-plaintext"},
		"no certificate":      {"-cacert", serverCert},
		"another certificate": {"-cacert", serverCert, "-cert", otherCert, "-key", otherKey},
	} {
		_, err := grow(append(flags, "-connect-timeout=2")...)
		assert.Error(t, err, name)
	}
	require.Equal(t, []int{0}, aws.sizes())

	output, err := grow("-cacert", serverCert, "-cert", clientCert, "-key", clientKey)
	require.NoError(t, err, output)
	assert.Equal(t, []int{1}, aws.sizes())
}

func TestHalfGivenTLSFlagsStopTheStart(t *testing.T) {
	t.Parallel()
	certFile, keyFile := selfSigned(t, "server")
	process := harness.Start(t, harness.Command(t, harness.Binary(t, "outrigger"), "serve", startAccount(t).config(),
		"--address="+harness.FreeAddress(t), "--cert="+certFile, "--key-cert="+keyFile))
	assert.NotZero(t, process.ExitCode())
	assert.Contains(t, process.Log(), "--ca-cert")
}
