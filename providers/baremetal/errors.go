package baremetal

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/stmcginnis/gofish/common"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// refusal is a reply with an error status.
type refusal struct {
	status int
	reason string
}

func (r *refusal) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%d %s: %.200s", r.status, http.StatusText(r.status), r.reason), ": ")
}

func statusOf(err error) int {
	if refused, is := errors.AsType[*refusal](err); is {
		return refused.status
	}
	return 0
}

func translate(doing string, err error) error {
	if err == nil {
		return nil
	}
	if answer, is := errors.AsType[*common.Error](err); is {
		// The message outside the extended information is boilerplate, or a whole HTML page.
		refused := &refusal{status: answer.HTTPReturnedStatusCode}
		if len(answer.ExtendedInfos) > 0 {
			refused.reason = cmp.Or(answer.ExtendedInfos[0].Message, answer.ExtendedInfos[0].MessageID)
		}
		err = refused
	} else if _, is := errors.AsType[*tls.CertificateVerificationError](err); is {
		err = fmt.Errorf("%w; set tls.caFile or tls.sha256", errors.Unwrap(err))
	} else if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("the BMC did not answer in time")
	}
	kind := providers.ErrUnavailable
	switch statusOf(err) {
	case http.StatusUnauthorized:
		return errBadLogin
	case http.StatusForbidden:
		kind = providers.ErrDenied
	case http.StatusBadRequest, http.StatusMethodNotAllowed:
		kind = providers.ErrRefused
	}
	return providers.Errorf(kind, "%s: %w", doing, err)
}
