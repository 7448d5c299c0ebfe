package server

import (
	"cmp"
	"context"
	"errors"

	grpcprom "github.com/grpc-ecosystem/go-grpc-middleware/providers/prometheus"
	middleware "github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/logging"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/recovery"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/selector"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	outriggerpb "github.com/outrigger-autoscaler/outrigger/proto/outrigger/v1"
	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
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

// interceptors count, log, recover and admit every call and stream, and give its error a code.
func interceptors(log *zap.Logger, calls *grpcprom.ServerMetrics, secured *TLS) []grpc.ServerOption {
	logEverything := log.Core().Enabled(zapcore.DebugLevel)
	logged := selector.MatchFunc(func(_ context.Context, call middleware.CallMeta) bool {
		return logEverything || writeFields(call.ReqOrNil) != nil
	})
	format := []logging.Option{
		logging.WithLogOnEvents(logging.FinishCall),
		logging.WithFieldsFromContextAndCallMeta(func(ctx context.Context, call middleware.CallMeta) logging.Fields {
			return append(logging.Fields{"caller", callerOf(ctx)}, writeFields(call.ReqOrNil)...)
		}),
		logging.WithDisableLoggingFields(logging.SystemTag[0], logging.ComponentFieldKey, logging.MethodTypeFieldKey, logging.ServiceFieldKey),
	}
	onPanic := recovery.WithRecoveryHandler(func(cause any) error {
		log.Error("panic in a call", zap.Any("cause", cause), zap.Stack("stack"))
		return status.Error(codes.Internal, "internal error")
	})
	return []grpc.ServerOption{
		grpc.ChainUnaryInterceptor(
			calls.UnaryServerInterceptor(),
			selector.UnaryServerInterceptor(logging.UnaryServerInterceptor(callLogger(log.Named("audit")), format...), logged),
			recovery.UnaryServerInterceptor(onPanic),
			func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
				if err := secured.admit(ctx, writeFields(request) != nil); err != nil {
					return nil, translate(err)
				}
				reply, err := handler(ctx, request)
				return reply, translate(err)
			},
		),
		grpc.ChainStreamInterceptor(
			calls.StreamServerInterceptor(),
			selector.StreamServerInterceptor(logging.StreamServerInterceptor(callLogger(log.Named("audit")), format...), logged),
			recovery.StreamServerInterceptor(onPanic),
			func(service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
				if err := secured.admit(stream.Context(), false); err != nil {
					return translate(err)
				}
				return translate(handler(service, stream))
			},
		),
	}
}

// writeFields describes a write for the audit log. It is nil for a read, which comes too often to log by default.
func writeFields(message any) logging.Fields {
	switch request := message.(type) {
	case *pb.NodeGroupIncreaseSizeRequest:
		return logging.Fields{"group", request.GetId(), "delta", request.GetDelta()}
	case *pb.NodeGroupDecreaseTargetSizeRequest:
		return logging.Fields{"group", request.GetId(), "delta", request.GetDelta()}
	case *outriggerpb.ResizeRequest:
		return logging.Fields{"group", request.GetGroup(), "from", request.GetExpectedSize(), "to", request.GetTargetSize()}
	case *pb.NodeGroupDeleteNodesRequest:
		var nodes []string
		for _, node := range request.GetNodes()[:min(len(request.GetNodes()), groups.MaxDeleteNodes)] {
			nodes = append(nodes, cmp.Or(node.GetProviderID(), node.GetName()))
		}
		return logging.Fields{"group", request.GetId(), "nodes", nodes}
	}
	return nil
}

func callLogger(log *zap.Logger) logging.Logger {
	return logging.LoggerFunc(func(_ context.Context, level logging.Level, message string, pairs ...any) {
		var fields []zap.Field
		for pair := logging.Fields(pairs).Iterator(); pair.Next(); {
			key, value := pair.At()
			fields = append(fields, zap.Any(key, value))
		}
		if level >= logging.LevelWarn {
			log.Warn(message, fields...)
		} else {
			log.Info(message, fields...)
		}
	})
}
