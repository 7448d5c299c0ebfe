package server

import (
	"context"
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// errorCodes is the one place where errors become gRPC codes. The first match wins.
var errorCodes = []struct {
	kind error
	code codes.Code
}{
	{providers.ErrInvalid, codes.InvalidArgument},
	{providers.ErrNotFound, codes.NotFound},
	{providers.ErrRefused, codes.FailedPrecondition},
	{providers.ErrConflict, codes.Aborted},
	{providers.ErrDenied, codes.PermissionDenied},
	{providers.ErrUnavailable, codes.Unavailable},
	{providers.ErrUnsupported, codes.Unimplemented},
	{context.DeadlineExceeded, codes.DeadlineExceeded},
	{context.Canceled, codes.Canceled},
}

func translate(err error) error {
	if err == nil {
		return nil
	}
	for _, row := range errorCodes {
		if errors.Is(err, row.kind) {
			return status.Error(row.code, err.Error())
		}
	}
	return err
}
