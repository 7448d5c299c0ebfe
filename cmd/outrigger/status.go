package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"sigs.k8s.io/yaml"

	"github.com/outrigger-autoscaler/outrigger/cmd/internal/inspect"
	pb "github.com/outrigger-autoscaler/outrigger/proto/outrigger/v1"
	"github.com/outrigger-autoscaler/outrigger/server"
)

const (
	statusTimeout  = 10 * time.Second
	watchInterval  = time.Second
	maxStatusBytes = 256 << 20
)

var statusFormats = []string{"table", "json", "yaml"}

func statusCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "status [GROUP]",
		Short: "Show a running server's groups, or one group's machines",
		Args:  cobra.MaximumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
	}
	set := command.Flags()
	address := set.String("address", defaultAddress, "the server's `host:port`")
	watch := set.BoolP("watch", "w", false, "print again at each change")
	format := set.StringP("output", "o", statusFormats[0], "table, json or yaml")
	_ = command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(statusFormats, cobra.ShellCompDirectiveNoFileComp))
	var files server.TLSFiles
	set.StringVar(&files.Cert, "cert", "", "PEM `file` with your client certificate")
	set.StringVar(&files.Key, "key-cert", "", "PEM `file` with that certificate's key")
	set.StringVar(&files.CA, "ca-cert", "", "PEM `file` with the CA of the server's certificate")
	serverName := set.String("server-name", "", "the `name` in the server's certificate, if not the address's, as through a port-forward")

	command.RunE = func(command *cobra.Command, arguments []string) error {
		if *format = strings.ToLower(*format); !slices.Contains(statusFormats, *format) {
			return fmt.Errorf("--output: %q is not table, json or yaml", *format)
		}
		credentials, err := files.ForClient(*serverName)
		if err != nil {
			return err
		}
		conn, err := grpc.NewClient(*address, grpc.WithTransportCredentials(credentials), grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxStatusBytes)))
		if err != nil {
			return fmt.Errorf("--address: %w", err)
		}
		defer conn.Close()
		viewer := statusViewer{client: pb.NewProviderServiceClient(conn), address: *address, group: strings.Join(arguments, ""), format: *format, out: command.OutOrStdout()}
		if *watch {
			return viewer.watch(command.Context(), command.ErrOrStderr())
		}
		reply, err := viewer.ask(command.Context())
		if err != nil {
			return err
		}
		return viewer.print(reply)
	}
	return command
}

type statusViewer struct {
	client                 pb.ProviderServiceClient
	address, group, format string
	out                    io.Writer
}

func (v statusViewer) ask(ctx context.Context) (*pb.StatusResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	reply, err := v.client.Status(ctx, &pb.StatusRequest{Group: v.group})
	if err != nil {
		return nil, fmt.Errorf("asking %s: %s", v.address, status.Convert(err).Message())
	}
	return reply, nil
}

// watch outlives a server's restart, once it has had an answer.
func (v statusViewer) watch(ctx context.Context, complaints io.Writer) error {
	var last *pb.StatusResponse
	var lastErr string
	for ticks := time.Tick(watchInterval); ; {
		switch reply, err := v.ask(ctx); {
		case ctx.Err() != nil:
			return nil
		case err != nil && last == nil:
			return err
		case err != nil:
			if err.Error() != lastErr {
				fmt.Fprintln(complaints, "outrigger:", err)
			}
			lastErr = err.Error()
		case lastErr != "" || !proto.Equal(timeless(reply), last):
			fmt.Fprint(v.out, map[string]string{"table": "# " + time.Now().Format(time.TimeOnly) + "\n", "yaml": "---\n"}[v.format])
			if err := v.print(reply); err != nil {
				return err
			}
			last, lastErr = timeless(reply), ""
		}
		select {
		case <-ctx.Done():
		case <-ticks:
		}
	}
}

// timeless leaves out what changes with every poll.
func timeless(reply *pb.StatusResponse) *pb.StatusResponse {
	reply = proto.CloneOf(reply)
	for _, backend := range reply.GetBackends() {
		backend.ListedAt = nil
	}
	for _, group := range reply.GetGroups() {
		group.ReadAt = nil
	}
	return reply
}

func (v statusViewer) print(reply *pb.StatusResponse) error {
	if v.format == "table" {
		parts := []string{inspect.Groups(reply)}
		if v.group != "" {
			parts = append(parts, inspect.Machines(reply.GetGroups()[0]), inspect.Template(reply.GetGroups()[0]))
		}
		_, err := fmt.Fprintln(v.out, strings.TrimSpace(strings.Join(append(parts, inspect.Notes(reply)), "\n")))
		return err
	}
	text, err := protojson.MarshalOptions{EmitDefaultValues: true}.Marshal(reply)
	if err != nil {
		return err
	}
	var formatted bytes.Buffer
	if v.format == "yaml" {
		text, err = yaml.JSONToYAML(text)
		formatted.Write(text)
	} else {
		err = json.Indent(&formatted, append(text, '\n'), "", "  ")
	}
	if err == nil {
		_, err = formatted.WriteTo(v.out)
	}
	return err
}
