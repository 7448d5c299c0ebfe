package providers

import (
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

// ReadText reads a file as any editor saves it. Call it at each use, so that a swapped Secret needs no restart.
func ReadText(path string) (string, error) {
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

// ReadCAs reads a file of PEM certificates.
func ReadCAs(path string) (*x509.CertPool, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	authorities := x509.NewCertPool()
	if !authorities.AppendCertsFromPEM([]byte(text)) {
		return nil, fmt.Errorf("%s holds no PEM certificate, which begins with a line -----BEGIN CERTIFICATE-----", path)
	}
	return authorities, nil
}
