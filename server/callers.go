package server

import (
	"context"
	"crypto/x509"
	"slices"
	"strings"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

func certificateOf(ctx context.Context) *x509.Certificate {
	if caller, known := peer.FromContext(ctx); known {
		if info, secured := caller.AuthInfo.(credentials.TLSInfo); secured && len(info.State.PeerCertificates) > 0 {
			return info.State.PeerCertificates[0]
		}
	}
	return nil
}

// namesOf lists the common name, then the DNS names, URIs and e-mail addresses.
func namesOf(certificate *x509.Certificate) []string {
	names := append([]string{certificate.Subject.CommonName}, certificate.DNSNames...)
	for _, uri := range certificate.URIs {
		names = append(names, uri.String())
	}
	return slices.DeleteFunc(append(names, certificate.EmailAddresses...), func(name string) bool { return name == "" })
}

// callerOf names the caller for the audit log.
func callerOf(ctx context.Context) string {
	if certificate := certificateOf(ctx); certificate != nil {
		return append(namesOf(certificate), certificate.Subject.String())[0]
	}
	return "anonymous"
}

// admit is asked at every call, since a connection outlasts an edit of the names. A nil TLS admits all.
func (t *TLS) admit(ctx context.Context, writing bool) error {
	if t == nil {
		return nil
	}
	settings, certificate := t.settings.Load(), certificateOf(ctx)
	among := func(allowed []string) bool {
		return slices.ContainsFunc(namesOf(certificate), func(name string) bool {
			return slices.ContainsFunc(allowed, func(other string) bool { return strings.EqualFold(name, other) })
		})
	}
	switch {
	case len(settings.Writers)+len(settings.Readers) == 0, among(settings.Writers), !writing && among(settings.Readers):
		return nil
	case among(settings.Readers):
		return providers.Errorf(providers.ErrDenied, "%.100q may only read", callerOf(ctx))
	}
	return providers.Errorf(providers.ErrDenied, "%.100q is in neither tls.writers nor tls.readers", callerOf(ctx))
}
