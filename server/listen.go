package server

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
)

// TLSFiles name the PEM files for mutual TLS: all three, or none.
type TLSFiles struct {
	Cert string `yaml:"cert"`
	Key  string `yaml:"key"`
	// CA signs the certificates of the clients that are let in.
	CA string `yaml:"ca"`
}

// Listen opens the gRPC address. Whoever can call it can destroy machines, so
// beyond loopback it takes mutual TLS, or the operator's word that none is wanted.
func Listen(address string, files TLSFiles, insecure bool) (net.Listener, *tls.Config, error) {
	config, err := files.load()
	if err != nil {
		return nil, nil, err
	}
	resolved, err := net.ResolveTCPAddr("tcp", address)
	switch {
	case err != nil:
		return nil, nil, fmt.Errorf("--address: %w", err)
	case config != nil && insecure:
		return nil, nil, errors.New("--insecure contradicts the TLS settings; give one or the other")
	case config == nil && !insecure && !resolved.IP.IsLoopback():
		return nil, nil, fmt.Errorf("--address %s can be reached from other hosts: give --cert, --key-cert and --ca-cert for mutual TLS, or --insecure to let anyone there scale and delete", address)
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, nil, fmt.Errorf("--address: %w", err)
	}
	return listener, config, nil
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
	certificate, err := tls.LoadX509KeyPair(f.Cert, f.Key)
	if err != nil {
		return nil, fmt.Errorf("--cert and --key-cert: %w", err)
	}
	authorities, err := os.ReadFile(f.CA)
	if err != nil {
		return nil, fmt.Errorf("--ca-cert: %w", err)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(authorities) {
		return nil, fmt.Errorf("--ca-cert: %s holds no PEM certificate", f.CA)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, ClientCAs: pool, ClientAuth: tls.RequireAndVerifyClientCert, MinVersion: tls.VersionTLS12}, nil
}
