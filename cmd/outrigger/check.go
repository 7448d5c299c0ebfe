package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/outrigger-autoscaler/outrigger/cmd/internal/inspect"
	pb "github.com/outrigger-autoscaler/outrigger/proto/outrigger/v1"
	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/server"
)

const (
	progressInterval = 2 * time.Second
	probeTimeout     = time.Minute
)

func checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "check",
		Short:   "Try the config of serve, change nothing, and report what would go wrong",
		Example: "  outrigger check --config outrigger.yaml --kubeconfig ~/.kube/config",
		Args:    cobra.NoArgs,
	}
	flags := addConfigFlags(command.Flags())
	command.RunE = func(command *cobra.Command, _ []string) error {
		settings, err := flags.load()
		if err != nil {
			return err
		}
		if _, err := server.CheckAddress(settings.Address, settings.TLS, settings.Insecure); err != nil {
			return err
		}
		doing, done := showProgress(command.ErrOrStderr())
		status, findings, err := check(command.Context(), settings, doing)
		if done(); err != nil {
			return err
		}
		return printCheck(command.OutOrStdout(), status, findings)
	}
	return command
}

func check(ctx context.Context, settings *config, doing func(string)) (*pb.StatusResponse, []providers.Finding, error) {
	doing("connecting")
	// Connecting warns of each permission that a service account lacks.
	warnings, logged := observer.New(zap.WarnLevel)
	options, err := settings.connect(ctx, zap.New(warnings))
	if err != nil {
		return nil, nil, err
	}
	options.Log = zap.NewNop()
	status, findings, err := examine(ctx, options, doing)
	for _, warning := range logged.All() {
		findings = append(findings, providers.Finding{Message: warning.Message})
	}
	return status, findings, err
}

func examine(ctx context.Context, options server.Options, doing func(string)) (status *pb.StatusResponse, findings []providers.Finding, err error) {
	for _, backend := range options.Backends {
		if prober, probes := backend.Provider.(providers.Prober); probes {
			doing("waiting for the machines of back end " + backend.Name)
			prober.Probe(ctx)
		}
	}
	doing("listing the groups")
	err = server.Inspect(ctx, options, func(listed *pb.StatusResponse) {
		status, findings = listed, inspect.Findings(listed)
		for i, backend := range options.Backends {
			if checker, checks := backend.Provider.(providers.Checker); checks && listed.GetBackends()[i].GetError() == nil {
				doing("testing back end " + backend.Name)
				ctx, cancel := context.WithTimeout(ctx, probeTimeout)
				findings = append(findings, checker.Check(ctx)...)
				cancel()
			}
		}
		if options.Cluster.Nodes == nil {
			findings = append(findings, providers.Finding{Message: "without access to the cluster's Nodes, providerIDs are not checked; give --kubeconfig"})
		} else if nodes, err := options.Cluster.Nodes.Nodes(); err != nil {
			findings = append(findings, providers.Finding{Fault: true, Message: err.Error()})
		} else {
			findings = append(findings, inspect.Identities(listed, nodes)...)
		}
	})
	return status, findings, err
}

// showProgress says what is going on, but only once that takes a while.
func showProgress(w io.Writer) (doing func(string), done func()) {
	var current atomic.Pointer[string]
	var printing sync.WaitGroup
	current.Store(new("starting"))
	over, began := make(chan struct{}), time.Now()
	printing.Go(func() {
		for ticks := time.Tick(progressInterval); ; {
			select {
			case <-over:
				return
			case <-ticks:
				fmt.Fprintf(w, "%s: %s...\n", time.Since(began).Round(time.Second), *current.Load())
			}
		}
	})
	return func(step string) { current.Store(&step) }, func() {
		close(over)
		printing.Wait()
	}
}

func printCheck(w io.Writer, status *pb.StatusResponse, findings []providers.Finding) error {
	for _, group := range status.GetGroups() {
		fmt.Fprintf(w, "Group %s (%s): %d machines\n%s\n", inspect.Printable(group.GetId()), group.GetBackend(), group.GetTargetSize(), inspect.Template(group))
	}
	faults := slices.DeleteFunc(slices.Clone(findings), func(f providers.Finding) bool { return !f.Fault })
	for _, finding := range findings {
		if !finding.Fault {
			fmt.Fprintln(w, "warning:", inspect.Printable(finding.Message))
		}
	}
	for _, fault := range faults {
		fmt.Fprintln(w, "FAULT:", inspect.Printable(fault.Message))
	}
	if len(faults) > 0 {
		return fmt.Errorf("the check failed; faults: %d", len(faults))
	}
	_, err := fmt.Fprintf(w, "No fault found. Groups: %d. Warnings: %d.\n", len(status.GetGroups()), len(findings))
	return err
}
