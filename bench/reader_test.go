//go:build bench

package bench

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
	pb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
)

// readerVariable makes this program a reader of the provider at that address.
const readerVariable = "BENCH_READER"

// startReader times reads in a process of its own: in this one they would wait behind the
// simulators' goroutines. Its result gives the slowest since it was last called.
func startReader(b *testing.B, provider *harness.Provider) func() time.Duration {
	self, err := os.Executable()
	require.NoError(b, err)
	command := harness.Command(b, self)
	command.Env = append(command.Env, readerVariable+"="+provider.Address)
	reader, seen := harness.Start(b, command), 0
	return func() (slowest time.Duration) {
		times := strings.Fields(reader.Log())
		require.Greater(b, len(times), seen)
		for _, text := range times[seen:] {
			took, err := time.ParseDuration(text)
			require.NoError(b, err)
			slowest = max(slowest, took)
		}
		seen = len(times)
		return slowest
	}
}

// timeReads prints how long each read takes, until it is killed.
func timeReads(address string) {
	connection, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		log.Fatal(err)
	}
	for client := pb.NewCloudProviderClient(connection); ; time.Sleep(20 * time.Millisecond) {
		asked := time.Now()
		if _, err := client.GPULabel(context.Background(), &pb.GPULabelRequest{}); err != nil {
			log.Fatal(err)
		}
		fmt.Println(time.Since(asked))
	}
}
