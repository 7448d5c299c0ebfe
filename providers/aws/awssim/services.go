package awssim

import (
	"fmt"
	"net/http"
)

const requestID = "00000000-0000-4000-8000-000000000000"

// A refusal is an error reply.
type refusal struct {
	status        int
	code, message string
}

func refuse(code, format string, args ...any) *refusal {
	return &refusal{http.StatusBadRequest, code, fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) *refusal {
	return refuse("ValidationError", format, args...)
}

// A service is a wire protocol and its own words for "not allowed" and "slow down".
type service struct {
	name       string
	deniedCode string
	throttled  refusal
	encode     func(h http.Header, action string, b body, r *refusal) (status int, payload []byte)
}

var (
	autoScaling = &service{"autoscaling", "AccessDenied", refusal{400, "Throttling", "Rate exceeded"}, encodeQuery}
	sts         = &service{"sts", "AccessDenied", refusal{400, "Throttling", "Rate exceeded"}, encodeQuery}
	ec2         = &service{"ec2", "UnauthorizedOperation", refusal{503, "RequestLimitExceeded", "Request limit exceeded."}, encodeEC2}
	eks         = &service{"eks", "AccessDeniedException", refusal{429, "TooManyRequestsException", "Too Many Requests"}, encodeJSON}
)

func (s *service) deny(action string) *refusal {
	return &refusal{http.StatusForbidden, s.deniedCode, fmt.Sprintf(
		"User: arn:aws:sts::%[1]s:assumed-role/autoscaler/session is not authorized to perform: %[2]s:%[3]s "+
			"because no identity-based policy allows the %[2]s:%[3]s action", account, s.name, action)}
}

func encodeQuery(h http.Header, action string, b body, r *refusal) (int, []byte) {
	h.Set("Content-Type", "text/xml")
	var d document
	if r != nil {
		d.in("ErrorResponse", func() {
			d.in("Error", func() { d.text("Type", "Sender").text("Code", r.code).text("Message", r.message) })
			d.text("RequestId", requestID)
		})
		return r.status, d.Bytes()
	}
	d.in(action+"Response", func() {
		if b != nil {
			d.in(action+"Result", func() { b(&d) })
		}
		d.in("ResponseMetadata", func() { d.text("RequestId", requestID) })
	})
	return http.StatusOK, d.Bytes()
}

func encodeEC2(h http.Header, action string, b body, r *refusal) (int, []byte) {
	h.Set("Content-Type", "text/xml;charset=UTF-8")
	var d document
	if r != nil {
		d.in("Response", func() {
			d.in("Errors/Error", func() { d.text("Code", r.code).text("Message", r.message) })
			d.text("RequestID", requestID)
		})
		return r.status, d.Bytes()
	}
	d.in(action+"Response", func() { b(d.text("requestId", requestID)) })
	return http.StatusOK, d.Bytes()
}

func encodeJSON(h http.Header, _ string, b body, r *refusal) (int, []byte) {
	h.Set("Content-Type", "application/json")
	var d document
	if r != nil {
		h.Set("X-Amzn-Errortype", r.code)
		d.json(map[string]string{"message": r.message})
		return r.status, d.Bytes()
	}
	b(&d)
	return http.StatusOK, d.Bytes()
}
