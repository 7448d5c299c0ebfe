// Package servertest runs the real server over in-memory gRPC, for tests inside testing/synctest.
package servertest

import (
	"context"
	"net"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/test/bufconn"

	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	"github.com/outrigger-autoscaler/outrigger/server"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
)

const (
	// The stock autoscaler's deadline for a call, and the time between its loops.
	callTimeout  = 5 * time.Second
	scanInterval = 10 * time.Second
)

// Server is a running server and a client of it.
type Server struct {
	pb.CloudProviderClient
	Conn *grpc.ClientConn
	Logs *observer.ObservedLogs
	// Stop shuts the server down. The test's end does so too.
	Stop func()
	// Shutdown is Stop with the client still connected.
	Shutdown func()

	t *testing.T
}

// Serve starts a server with default settings.
func Serve(t *testing.T, backends ...groups.Backend) *Server {
	return Start(t, server.Options{Backends: backends})
}

// Start returns once the server has done all that it can without time passing.
func Start(t *testing.T, options server.Options) *Server {
	t.Helper()
	listener := bufconn.Listen(1 << 16)
	core, logs := observer.New(zap.InfoLevel)
	options.Listener, options.Log = listener, zap.New(core)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- server.Run(ctx, options) }()

	conn, err := grpc.NewClient("passthrough:///outrigger",
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }),
		grpc.WithUnaryInterceptor(func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
			ctx, cancel := context.WithTimeout(ctx, callTimeout)
			defer cancel()
			return invoke(ctx, method, request, reply, conn, options...)
		}))
	require.NoError(t, err)
	s := &Server{CloudProviderClient: pb.NewCloudProviderClient(conn), Conn: conn, Logs: logs, t: t}
	s.Shutdown = sync.OnceFunc(func() {
		cancel()
		assert.NoError(t, <-done)
	})
	s.Stop = sync.OnceFunc(func() {
		assert.NoError(t, conn.Close())
		s.Shutdown()
	})
	t.Cleanup(s.Stop)
	synctest.Wait()
	return s
}

// Pass lets time go by, with a Refresh as often as the autoscaler sends one.
func (s *Server) Pass(duration time.Duration) {
	for ; duration > 0; duration -= scanInterval {
		_, _ = s.Refresh(s.t.Context(), &pb.RefreshRequest{}) // it fails while there is no state, and nudges anyway
		time.Sleep(min(duration, scanInterval))
	}
	synctest.Wait()
}
