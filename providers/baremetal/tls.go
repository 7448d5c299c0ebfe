package baremetal

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/outrigger-autoscaler/outrigger/internal/textfile"
)

// TLS says how a BMC's certificate is checked. With nothing set, that is against the system's CAs.
type TLS struct {
	CAFile   string `yaml:"caFile"`
	SHA256   Pin    `yaml:"sha256"`
	Insecure bool   `yaml:"insecure"`
}

// Validate implements the config file's check.
func (t *TLS) Validate() error {
	if checks := given(t.CAFile, string(t.SHA256)); checks > 1 || checks == 1 && t.Insecure {
		return errors.New("give only one of caFile, sha256 and insecure")
	}
	return nil
}

// Pin is a certificate's SHA-256 fingerprint, in lower-case hex.
type Pin string

// UnmarshalText implements encoding.TextUnmarshaler. It takes what openssl and browsers print.
func (p *Pin) UnmarshalText(text []byte) error {
	digits := strings.NewReplacer("sha256", "", "sha-256", "", "fingerprint", "", "=", "", ":", "", " ", "").Replace(strings.ToLower(string(text)))
	if sum, err := hex.DecodeString(digits); err != nil || len(sum) != sha256.Size {
		return errors.New("must be the 64 hex digits that `openssl x509 -noout -fingerprint -sha256` prints")
	}
	*p = Pin(digits)
	return nil
}

// config reads the CA file afresh.
func (t *TLS) config() (*tls.Config, error) {
	switch {
	case t == nil:
		return &tls.Config{}, nil
	case t.SHA256 != "":
		// The pin replaces the check of chain and name, which a BMC's own certificate seldom passes.
		return &tls.Config{InsecureSkipVerify: true, VerifyConnection: t.SHA256.verify}, nil
	case t.CAFile != "":
		authorities, err := textfile.CAs(t.CAFile)
		if err != nil {
			return nil, fmt.Errorf("tls.caFile: %w", err)
		}
		return &tls.Config{RootCAs: authorities}, nil
	}
	return &tls.Config{InsecureSkipVerify: t.Insecure}, nil
}

func (p Pin) verify(connection tls.ConnectionState) error {
	if shown := fmt.Sprintf("%x", sha256.Sum256(connection.PeerCertificates[0].Raw)); shown != string(p) {
		return fmt.Errorf("its certificate's fingerprint is %s, which is not tls.sha256", shown)
	}
	return nil
}
