package server

import (
	"context"
	"crypto/x509"
	"slices"
	"strings"

	"google.golang.org/grpc/credentials"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/peer"
	reflectionpb "google.golang.org/grpc/reflection/grpc_reflection_v1"
	oldreflectionpb "google.golang.org/grpc/reflection/grpc_reflection_v1alpha"
	"k8s.io/apimachinery/pkg/util/sets"

	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	outriggerpb "github.com/outrigger-autoscaler/outrigger/proto/outrigger/v1"
	"github.com/outrigger-autoscaler/outrigger/providers"
)

// reads are the methods that change nothing.
var reads = sets.New(
	pb.CloudProvider_NodeGroups_FullMethodName,
	pb.CloudProvider_NodeGroupForNode_FullMethodName,
	pb.CloudProvider_NodeGroupTargetSize_FullMethodName,
	pb.CloudProvider_NodeGroupNodes_FullMethodName,
	pb.CloudProvider_NodeGroupTemplateNodeInfo_FullMethodName,
	pb.CloudProvider_NodeGroupGetOptions_FullMethodName,
	pb.CloudProvider_PricingNodePrice_FullMethodName,
	pb.CloudProvider_PricingPodPrice_FullMethodName,
	pb.CloudProvider_GPULabel_FullMethodName,
	pb.CloudProvider_GetAvailableGPUTypes_FullMethodName,
	pb.CloudProvider_Refresh_FullMethodName,
	pb.CloudProvider_Cleanup_FullMethodName,
	outriggerpb.ProviderService_Status_FullMethodName,
	outriggerpb.ProviderService_Watch_FullMethodName,
	outriggerpb.ProviderService_Reread_FullMethodName,
	healthpb.Health_Check_FullMethodName,
	healthpb.Health_List_FullMethodName,
	healthpb.Health_Watch_FullMethodName,
	reflectionpb.ServerReflection_ServerReflectionInfo_FullMethodName,
	oldreflectionpb.ServerReflection_ServerReflectionInfo_FullMethodName,
)

// isWrite holds for a new method until it is listed as a read, so none is open to readers or unaudited by oversight.
func isWrite(method string) bool { return !reads.Has(method) }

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
