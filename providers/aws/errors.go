package aws

import (
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

var (
	deniedCodes = []string{"AccessDenied", "AccessDeniedException", "UnauthorizedOperation"}
	// The messages of these may repeat the signed request, session token included.
	credentialCodes = []string{
		"SignatureDoesNotMatch", "InvalidSignatureException", "IncompleteSignature", "IncompleteSignatureException", "AuthFailure",
		"InvalidClientTokenId", "UnrecognizedClientException", "ExpiredToken", "ExpiredTokenException", "RequestExpired",
	}
	busyCodes = []string{"ScalingActivityInProgress", "ResourceInUse"}
)

func errorCode(err error) string {
	if refusal, is := errors.AsType[smithy.APIError](err); is {
		return refusal.ErrorCode()
	}
	return ""
}

// translate gives an SDK error its kind, and a text that names the IAM action and holds no secret.
func translate(action string, err error) error {
	if err == nil {
		return nil
	}
	if _, is := errors.AsType[*processcreds.ProviderError](err); is {
		return providers.Errorf(providers.ErrUnavailable, "%s: the profile's credential_process failed; run it by hand to see why", action)
	}
	refusal, answered := errors.AsType[smithy.APIError](err)
	if !answered {
		return providers.Errorf(providers.ErrUnavailable, "%s: %v", action, err)
	}
	code, message := refusal.ErrorCode(), refusal.ErrorMessage()
	_, throttled := retry.DefaultThrottleErrorCodes[code]
	response, _ := errors.AsType[*smithyhttp.ResponseError](err)
	kind := providers.ErrRefused
	switch {
	case slices.Contains(deniedCodes, code):
		return providers.Errorf(providers.ErrDenied, "the role may not call %s: %s", action, message)
	case slices.Contains(credentialCodes, code):
		return providers.Errorf(providers.ErrUnavailable, "%s: AWS does not accept the credentials, or this host's clock is wrong (%s)", action, code)
	case throttled, slices.Contains(busyCodes, code), code == "UnknownError", response != nil && response.HTTPStatusCode() >= 500:
		kind = providers.ErrUnavailable
	case strings.Contains(message, "is not in InService"):
		kind = providers.ErrConflict
	}
	return providers.Errorf(kind, "%s: %s: %s", action, code, message)
}
