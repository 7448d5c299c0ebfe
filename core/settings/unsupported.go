package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// unsupported lists the stock flags that we refuse, by what to do about it.
var unsupported = []struct{ advice, names string }{
	{"groups are the provider's concern, so give it to `outrigger serve` or leave it out", `
		aws-use-static-instance-list cluster-name node-group-auto-discovery nodes`},
	{"it tunes the speed of the stock loop, so leave it out", `
		cluster-snapshot-parallelism fastpath-binpacking-enabled frequent-loops-enabled max-binpacking-time
		max-nodegroup-binpacking-duration parallel-scale-up predicate-parallelism salvo-scale-up salvo-scale-up-budget
		scale-down-candidates-pool-min-count scale-down-candidates-pool-ratio scale-down-non-empty-candidates-count
		scale-down-simulation-timeout`},
	{"see docs/core-flags.md", `
		add-dir-header allowed-scheduler-names async-node-groups bulk-mig-instances-listing-enabled
		bypassed-scheduler-names capacity-buffer-controller-enabled capacity-buffer-pod-dry-run-enabled
		capacity-buffer-pod-injection-enabled capacity-quotas-enabled check-capacity-batch-processing
		check-capacity-processor-instance check-capacity-provisioning-request-batch-timebox
		check-capacity-provisioning-request-max-batch-size clusterapi-cloud-config-authoritative
		debugging-snapshot-enabled drain-priority-config dynamic-node-delete-delay-after-taint-enabled
		emit-per-nodegroup-metrics enable-csi-node-aware-scheduling enable-dynamic-resource-allocation
		enable-graceful-degradation enable-inter-pod-affinity-hostname-fast-path enable-proactive-scaleup
		enable-provisioning-requests estimator feature-gates force-delete-failed-nodes force-delete-unregistered-nodes
		force-ds gce-concurrent-refreshes gce-mig-instances-min-refresh-wait-time grpc-expander-cert grpc-expander-url
		kubernetes log-backtrace-at log-dir log-file log-file-max-size log-flush-frequency logging-format
		max-autoprovisioned-node-group-count max-bulk-soft-taint-time max-empty-bulk-delete max-failing-time
		max-free-difference-ratio max-node-skip-eval-time-tracker-enabled min-replica-count node-autoprovisioning-enabled
		node-deletion-batcher-interval node-deletion-candidate-ttl node-info-cache-expire-time
		node-removal-latency-tracking-enabled one-output pending-pods-batching-timeout pod-injection-limit profiling
		provisioning-request-initial-backoff-time provisioning-request-max-backoff-cache-size
		provisioning-request-max-backoff-time regional scale-from-unschedulable scale-up-from-zero
		scaleup-simulation-for-skipped-node-groups-enabled scheduler-config-file scheduler-verbosity skip-headers
		skip-log-headers startup-taint-prefix unremovable-node-recheck-timeout user-agent vmodule`},
}

// ExplainFlagError tells a stock flag that is not supported from one that does not exist.
func ExplainFlagError(err error) error {
	var unknown *pflag.NotExistError
	if !errors.As(err, &unknown) {
		return err
	}
	name := normalize(unknown.GetSpecifiedName())
	for _, flags := range unsupported {
		if slices.Contains(strings.Fields(flags.names), name) {
			return fmt.Errorf("--%s is a flag of the stock autoscaler that is not supported: %s", name, flags.advice)
		}
	}
	return err
}
