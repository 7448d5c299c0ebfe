//go:build e2e

package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
)

// identity is a certificate for loopback with its key, as PEM. It can sign others.
type identity struct {
	cert, key string
	parsed    *x509.Certificate
	private   *ecdsa.PrivateKey
}

func issue(t *testing.T, name string, life time.Duration, signer *identity) *identity {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(life),
		IsCA: signer == nil, BasicConstraintsValid: true,
	}
	if signer == nil {
		signer = &identity{parsed: template, private: private}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, signer.parsed, private.Public(), signer.private)
	require.NoError(t, err)
	parsed, err := x509.ParseCertificate(der)
	require.NoError(t, err)
	certPEM, err := cert.EncodeCertificates(parsed)
	require.NoError(t, err)
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(private)
	require.NoError(t, err)
	return &identity{string(certPEM), string(keyPEM), parsed, private}
}

func TestOnlyNamedClientsAreLetIn(t *testing.T) {
	t.Parallel()
	aws := startAccount(t, awssim.Group{Name: "web", Max: 5})
	ca, otherCA := issue(t, "ca", time.Hour, nil), issue(t, "ca", time.Hour, nil)
	files := mount{t, t.TempDir()}
	config := awsConfig(aws.URL, "{name: web}") + fmt.Sprintf("tls: {cert: %s, key: %s, ca: %s, writers: [autoscaler], readers: [alice]}", files.path("cert"), files.path("key"), files.path("ca"))
	serveAs := func(own, trusted *identity) {
		files.swap(map[string]string{"config": config, "cert": own.cert, "key": own.key, "ca": trusted.cert})
	}
	serveAs(issue(t, "server", time.Hour, ca), ca)
	provider := harness.Serve(t, "--config="+files.path("config"))
	grow := func(trusted, own *identity) (string, error) {
		flags := []string{"-connect-timeout=2", "-cacert", harness.WriteFile(t, "ca", trusted.cert)}
		if own != nil {
			flags = append(flags, "-cert", harness.WriteFile(t, "cert", own.cert), "-key", harness.WriteFile(t, "key", own.key))
		}
		return grpcurl(t, append(flags, "-d", `{"id": "web", "delta": 1}`, provider.Address, cloudProvider+"/NodeGroupIncreaseSize")...)
	}

	alice := issue(t, "alice", time.Hour, ca)
	for name, own := range map[string]*identity{
		"no certificate": nil, "a wrong CA": issue(t, "autoscaler", time.Hour, otherCA), "expired": issue(t, "autoscaler", -time.Hour, ca),
		"a wrong name": issue(t, "stranger", time.Hour, ca), "read-only": alice,
	} {
		_, err := grow(ca, own)
		assert.Error(t, err, name)
	}
	_, err := grpcurl(t, "-plaintext", "-connect-timeout=2", provider.Address, "list")
	assert.Error(t, err)
	require.Equal(t, []int{0}, aws.sizes())

	output, err := outrigger(t, "status", "--address="+provider.Address, "--ca-cert="+harness.WriteFile(t, "ca", ca.cert),
		"--cert="+harness.WriteFile(t, "cert", alice.cert), "--key-cert="+harness.WriteFile(t, "key", alice.key))
	require.NoError(t, err, output)
	output, err = grow(ca, issue(t, "autoscaler", time.Hour, ca))
	require.NoError(t, err, output)

	// A new CA is used at once, and a broken file leaves the last good ones in use.
	serveAs(issue(t, "server", time.Hour, otherCA), otherCA)
	_, err = grow(otherCA, issue(t, "autoscaler", time.Hour, ca))
	assert.Error(t, err)
	serveAs(&identity{cert: "broken"}, otherCA)
	output, err = grow(otherCA, issue(t, "autoscaler", time.Hour, otherCA))
	require.NoError(t, err, output)
	assert.Equal(t, []int{2}, aws.sizes())

	var audit []string
	for line := range strings.Lines(provider.Log()) {
		if strings.Contains(line, `"logger":"audit"`) {
			audit = append(audit, line)
		}
	}
	require.Len(t, audit, 3, "one line for each write, and none for a read")
	for i, parts := range [][]string{{`"caller":"alice"`, "PermissionDenied"}, {`"caller":"autoscaler"`, `"group":"web"`, `"delta":1`, `"grpc.code":"OK"`}} {
		for _, part := range parts {
			assert.Contains(t, audit[i], part)
		}
	}
}

func TestHalfGivenTLSFlagsStopTheStart(t *testing.T) {
	t.Parallel()
	output, err := outrigger(t, "serve", startAccount(t).config(), "--address="+harness.FreeAddress(t), "--cert=tls.crt", "--key-cert=tls.key")
	assert.Error(t, err)
	assert.Contains(t, output, "--ca-cert")
}
