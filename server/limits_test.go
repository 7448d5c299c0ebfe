package server_test

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/outrigger-autoscaler/outrigger/server/groups"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

func TestOversizedRequestsAreRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := servertest.Serve(t, backend("m", group("web")))
		servertest.RequireCode(t, codes.ResourceExhausted, s.Increase(strings.Repeat("x", 4<<20), 1))
		servertest.RequireCode(t, codes.NotFound, s.Increase(strings.Repeat("x", 3<<20), 1))
		err := s.Delete("web", slices.Repeat([]string{"m://1"}, groups.MaxDeleteNodes+1)...)
		servertest.RequireCode(t, codes.InvalidArgument, err)
		require.ErrorContains(t, err, "from 1 to 5000 nodes")
	})
}
