package ovirt

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/outrigger-autoscaler/outrigger/internal/textfile"
)

func (c *Config) password() (password string, err error) {
	source := "passwordEnv: the variable that it names"
	switch {
	case c.Password != "":
		password = c.Password
	case c.PasswordEnv != "":
		password = os.Getenv(c.PasswordEnv)
	default:
		source = "passwordFile: " + c.PasswordFile
		if password, err = textfile.Read(c.PasswordFile); err != nil {
			return "", fmt.Errorf("passwordFile: %w", err)
		}
	}
	if password = strings.TrimSpace(password); password == "" || strings.Contains(password, "\n") {
		return "", fmt.Errorf("%s must hold the password, on one line", source)
	}
	return password, nil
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
