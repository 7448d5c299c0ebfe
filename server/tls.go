package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"sync/atomic"

	"go.uber.org/zap"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/outrigger-autoscaler/outrigger/internal/textfile"
)

// TLSFiles name the PEM files for mutual TLS: all three, or none.
type TLSFiles struct {
	Cert string `yaml:"cert"`
	Key  string `yaml:"key"`
	// CA signs the certificates of the other side.
	CA string `yaml:"ca"`
}

// TLSSettings say who is let in.
type TLSSettings struct {
	TLSFiles `yaml:",inline"`
	// Writers and Readers are names in client certificates. With neither, every client of the CA may write.
	Writers []string `yaml:"writers"`
	Readers []string `yaml:"readers"`
}

// TLS is mutual TLS whose settings and files may change while it serves.
type TLS struct {
	settings atomic.Pointer[TLSSettings]
	lastGood atomic.Pointer[tls.Config]
}

// Check reports settings that could not be served.
func (s TLSSettings) Check() error {
	config, err := s.load()
	if err == nil && config == nil && len(s.Writers)+len(s.Readers) > 0 {
		return errors.New("tls.writers and tls.readers name client certificates, so they need tls.cert, tls.key and tls.ca")
	}
	return err
}

// Set puts checked settings in force: the names for the next call, the files for the next connection.
func (t *TLS) Set(settings TLSSettings) {
	t.settings.Store(&settings)
	_, _ = t.current()
}

// current reads the files afresh. Connections are few and long, so each can afford that.
func (t *TLS) current() (*tls.Config, error) {
	config, err := t.settings.Load().load()
	if err == nil {
		t.lastGood.Store(config)
	}
	return t.lastGood.Load(), err
}

func (t *TLS) credentials(log *zap.Logger) credentials.TransportCredentials {
	return credentials.NewTLS(&tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		config, err := t.current()
		if err != nil {
			log.Error("keeping the last good certificates", zap.Error(err))
		}
		return config, nil
	}})
}

// ForClient gives what a caller of such a server needs. With no files that is plain text.
func (f TLSFiles) ForClient(serverName string) (credentials.TransportCredentials, error) {
	config, err := f.load()
	if config == nil {
		return insecure.NewCredentials(), err
	}
	return credentials.NewTLS(&tls.Config{Certificates: config.Certificates, RootCAs: config.ClientCAs, ServerName: serverName}), nil
}

func (f TLSFiles) load() (*tls.Config, error) {
	const incomplete = "mutual TLS needs a certificate, its key and a CA; missing: "
	switch {
	case f == TLSFiles{}:
		return nil, nil
	case f.Cert == "":
		return nil, errors.New(incomplete + "--cert (tls.cert)")
	case f.Key == "":
		return nil, errors.New(incomplete + "--key-cert (tls.key)")
	case f.CA == "":
		return nil, errors.New(incomplete + "--ca-cert (tls.ca)")
	}
	certificate, err := textfile.KeyPair(f.Cert, f.Key)
	if err != nil {
		return nil, fmt.Errorf("--cert and --key-cert: %w", err)
	}
	pool, err := textfile.CAs(f.CA)
	if err != nil {
		return nil, fmt.Errorf("--ca-cert: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, ClientCAs: pool, ClientAuth: tls.RequireAndVerifyClientCert, SessionTicketsDisabled: true}, nil
}
