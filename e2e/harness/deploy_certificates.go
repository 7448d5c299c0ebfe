//go:build e2e || bench

package harness

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/credentials"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// authority is the CA of a release.
type authority struct {
	root    *x509.Certificate
	rootKey *ecdsa.PrivateKey
	// certifiedHosts are the names in the certificates of servers.
	certifiedHosts []string
}

func newAuthority(t testing.TB) authority {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	root, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "release"}, key)
	require.NoError(t, err)
	return authority{root: root, rootKey: key}
}

// Certificate gives the files of a TLS Secret. A server's also names localhost, which stands for every Service.
func (r *Release) Certificate(name string, usage x509.ExtKeyUsage, hosts ...string) map[string]string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(r.t, err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, ExtKeyUsage: []x509.ExtKeyUsage{usage}, NotAfter: time.Now().Add(time.Hour)}
	if len(hosts) > 0 {
		template.DNSNames, r.certifiedHosts = append(hosts, "localhost"), append(r.certifiedHosts, hosts...)
	}
	der, err := x509.CreateCertificate(rand.Reader, template, r.root, key.Public(), r.rootKey)
	require.NoError(r.t, err)
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	require.NoError(r.t, err)
	return map[string]string{"tls.crt": CertificatePEM(r.t, &x509.Certificate{Raw: der}), "tls.key": string(keyPEM), "ca.crt": CertificatePEM(r.t, r.root)}
}

// CertificatePEM is a certificate as a file holds it.
func CertificatePEM(t testing.TB, certificate *x509.Certificate) string {
	text, err := cert.EncodeCertificates(certificate)
	require.NoError(t, err)
	return string(text)
}

// Client gives the credentials of a client whose certificate has this name.
func (r *Release) Client(name string) credentials.TransportCredentials {
	files, roots := r.Certificate(name, x509.ExtKeyUsageClientAuth), x509.NewCertPool()
	roots.AddCert(r.root)
	pair, err := tls.X509KeyPair([]byte(files["tls.crt"]), []byte(files["tls.key"]))
	require.NoError(r.t, err)
	return credentials.NewTLS(&tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: roots, ServerName: "localhost"})
}

// issueCertificates stands in for cert-manager.
func (r *Release) issueCertificates() {
	var certificates struct {
		Items []struct {
			Spec struct {
				CommonName, SecretName string
				DNSNames, Usages       []string
				IssuerRef              struct{ Name string }
			}
		}
	}
	require.NoError(r.t, json.Unmarshal([]byte(r.Kubectl("get", "certificates", "-n", ReleaseName, "-o", "json")), &certificates))
	issuers := r.Kubectl("get", "issuers", "-n", ReleaseName, "-o", "name")
	for _, item := range certificates.Items {
		require.Contains(r.t, issuers, "/"+item.Spec.IssuerRef.Name+"\n")
		usage := x509.ExtKeyUsageServerAuth
		if slices.Contains(item.Spec.Usages, "client auth") {
			usage = x509.ExtKeyUsageClientAuth
		}
		r.AddSecret(item.Spec.SecretName, r.Certificate(item.Spec.CommonName, usage, item.Spec.DNSNames...))
	}
}
