package server

import (
	"cmp"
	"context"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/logging"
	"go.uber.org/zap"

	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	outriggerpb "github.com/outrigger-autoscaler/outrigger/proto/outrigger/v1"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
)

// writeFields describes a write for the audit log. It is nil for any other message.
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
