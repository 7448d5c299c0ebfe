package baremetal

import (
	"context"
	"crypto/tls"
	"net"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAHandshakeThatHangsHoldsUpNoOther(t *testing.T) {
	checks := &tls.Config{InsecureSkipVerify: true}
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer silent.Close()
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	hung := make(chan error, 1)
	go func() {
		_, err := dialTLS(ctx, "tcp", silent.Addr().String(), checks)
		hung <- err
	}()
	begun, err := silent.Accept()
	require.NoError(t, err)
	defer begun.Close()
	_, err = begun.Read(make([]byte, 1))
	require.NoError(t, err)

	healthy := httptest.NewTLSServer(nil)
	defer healthy.Close()
	connection, err := dialTLS(t.Context(), "tcp", healthy.Listener.Addr().String(), checks)
	require.NoError(t, err)
	require.NoError(t, connection.Close())
	giveUp()
	require.ErrorIs(t, <-hung, context.Canceled)
}
