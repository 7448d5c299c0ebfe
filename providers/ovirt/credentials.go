package ovirt

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"time"

	"github.com/outrigger-autoscaler/outrigger/internal/textfile"
)

func (c *Config) password() (string, error) {
	if c.Password != "" {
		return c.Password, nil
	}
	return textfile.Secret("password", c.PasswordFile, c.PasswordEnv)
}

func (c *Config) transport() (http.RoundTripper, error) {
	if c.Transport != nil {
		return c.Transport, nil
	}
	verify := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.CAFile != "" {
		var err error
		if verify.RootCAs, err = textfile.CAs(c.CAFile); err != nil {
			return nil, fmt.Errorf("caFile: %w", err)
		}
	}
	// The engine's Apache drops a connection after 5 idle seconds; a POST must not meet that.
	return &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: verify, MaxIdleConnsPerHost: 100, IdleConnTimeout: 3 * time.Second}, nil
}
