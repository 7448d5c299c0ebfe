package server

import (
	"context"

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
)

// interceptors count, log, recover and admit every call and stream, and give its error a code.
func interceptors(log *zap.Logger, calls *grpcprom.ServerMetrics, secured *TLS) []grpc.ServerOption {
	logEverything := log.Core().Enabled(zapcore.DebugLevel)
	// Reads come too often to log by default.
	logged := selector.MatchFunc(func(ctx context.Context, _ middleware.CallMeta) bool {
		method, _ := grpc.Method(ctx)
		return logEverything || isWrite(method)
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
			func(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
				if err := secured.admit(ctx, isWrite(info.FullMethod)); err != nil {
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
			func(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
				if err := secured.admit(stream.Context(), isWrite(info.FullMethod)); err != nil {
					return translate(err)
				}
				return translate(handler(service, stream))
			},
		),
	}
}
