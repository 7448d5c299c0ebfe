package server

import (
	"errors"
	"fmt"
	"net"
)

// CheckAddress resolves the gRPC address. Whoever can call it can destroy machines,
// so beyond loopback it takes mutual TLS, or the operator's word that none is wanted.
func CheckAddress(address string, settings TLSSettings, insecure bool) (*net.TCPAddr, error) {
	if err := settings.Check(); err != nil {
		return nil, err
	}
	resolved, err := net.ResolveTCPAddr("tcp", address)
	switch secured := settings.CA != ""; {
	case err != nil:
		return nil, fmt.Errorf("--address: %w", err)
	case secured && insecure:
		return nil, errors.New("--insecure contradicts the TLS settings; give one or the other")
	case !secured && !insecure && !resolved.IP.IsLoopback():
		return nil, fmt.Errorf("--address %s can be reached from other hosts: give --cert, --key-cert and --ca-cert for mutual TLS, or --insecure to let anyone there scale and delete", address)
	}
	return resolved, nil
}

// Listen opens an address that CheckAddress accepts. The TLS is nil for plain text.
func Listen(address string, settings TLSSettings, insecure bool) (net.Listener, *TLS, error) {
	resolved, err := CheckAddress(address, settings, insecure)
	if err != nil {
		return nil, nil, err
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, nil, fmt.Errorf("--address: %w", err)
	}
	if settings.CA == "" {
		return listener, nil, nil
	}
	secured := &TLS{}
	secured.Set(settings)
	return listener, secured, nil
}
