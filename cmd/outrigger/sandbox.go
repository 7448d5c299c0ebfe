package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"go.uber.org/zap/zapcore"

	"github.com/outrigger-autoscaler/outrigger/cmd/internal/program"
	"github.com/outrigger-autoscaler/outrigger/cmd/internal/sandbox"
	"github.com/outrigger-autoscaler/outrigger/server"
)

const sandboxGreeting = `Outrigger is serving simulated infrastructure on ADDRESS. Try, in another terminal:

  # List the groups.
  grpcurl -plaintext ADDRESS SERVICE/NodeGroups

  # Add two machines, and watch them come up over a few seconds.
  grpcurl -plaintext -d '{"id": "general", "delta": 2}' ADDRESS SERVICE/NodeGroupIncreaseSize
  grpcurl -plaintext -d '{"id": "general"}' ADDRESS SERVICE/NodeGroupNodes

  # Grow a group that AWS has no capacity for, and see its reason.
  grpcurl -plaintext -d '{"id": "sold-out", "delta": 1}' ADDRESS SERVICE/NodeGroupIncreaseSize
  grpcurl -plaintext -d '{"id": "sold-out"}' ADDRESS SERVICE/NodeGroupNodes

  # See an empty group's template node, and where each figure came from.
  grpcurl -plaintext -d '{"group": "gpu"}' ADDRESS outrigger.v1.ProviderService/Status

  # Or, without grpcurl, watch all the groups.
  PROGRAM status --watch --address ADDRESS

`

func sandboxCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "sandbox",
		Short: "Serve the real back ends against simulators, with no credentials and no network",
		Args:  cobra.NoArgs,
	}
	address := command.Flags().String("address", defaultAddress, "`host:port` to serve gRPC on")
	insecure := command.Flags().Bool("insecure", false, "serve beyond loopback")
	command.RunE = func(command *cobra.Command, _ []string) error {
		listener, _, err := server.Listen(*address, server.TLSSettings{}, *insecure)
		if err != nil {
			return err
		}
		backends, err := sandbox.Backends()
		if err != nil {
			return err
		}
		fill := strings.NewReplacer("PROGRAM", os.Args[0], "ADDRESS", listener.Addr().String(), "SERVICE", "clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider")
		if _, err := fmt.Fprint(command.OutOrStdout(), fill.Replace(sandboxGreeting)); err != nil {
			return err
		}
		return server.Run(command.Context(), server.Options{
			Backends: backends, Listener: listener, Log: program.Logger(command.ErrOrStderr(), zapcore.NewConsoleEncoder, zapcore.InfoLevel),
		})
	}
	return command
}
