// Package textfile reads the small files that users write, as any editor saves them.
package textfile

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileBytes is the size of a Secret or a ConfigMap.
const maxFileBytes = 1 << 20

// Read gives UTF-8 with plain line ends. Call it at each use, so that a swapped Secret needs no restart.
func Read(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err == nil && len(text) > maxFileBytes {
		return "", fmt.Errorf("%s is larger than the limit of 1 MiB", path)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), err
}

// CAs reads a file of PEM certificates.
func CAs(path string) (*x509.CertPool, error) {
	text, err := Read(path)
	if err != nil {
		return nil, err
	}
	authorities := x509.NewCertPool()
	if !authorities.AppendCertsFromPEM([]byte(text)) {
		return nil, fmt.Errorf("%s holds no PEM certificate, which begins with a line -----BEGIN CERTIFICATE-----", path)
	}
	return authorities, nil
}

// KeyPair reads the PEM files of a certificate and its key.
func KeyPair(certPath, keyPath string) (tls.Certificate, error) {
	chain, chainErr := Read(certPath)
	key, keyErr := Read(keyPath)
	certificate, pairErr := tls.X509KeyPair([]byte(chain), []byte(key))
	return certificate, cmp.Or(chainErr, keyErr, pairErr)
}
