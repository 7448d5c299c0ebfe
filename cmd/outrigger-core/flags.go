package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/outrigger-autoscaler/outrigger/core/settings"
)

// flags are those of the process, around those of the loop.
type flags struct {
	loop *settings.Flags
	// settings is set by check.
	settings *settings.Settings

	cloudProvider string
	cloudConfigs  []string
	objectsFile   string
	fromCluster   bool

	kubeconfig, contentType string
	qps                     float32
	burst                   int

	address                       string
	maxInactivity, maxStartupTime time.Duration
	verbosity, softTaints         int

	election election
}

func addFlags(set *pflag.FlagSet) *flags {
	f := &flags{loop: settings.AddFlags(set)}
	set.StringVar(&f.cloudProvider, "cloud-provider", "externalgrpc", "must be externalgrpc")
	set.StringArrayVar(&f.cloudConfigs, "cloud-config", nil, "YAML `file` with a provider's address and TLS files; one for each provider")
	set.StringVar(&f.objectsFile, "objects-file", "", "YAML `file` with ClusterAutoscaler and MachineAutoscaler objects, applied live over the flags")
	set.BoolVar(&f.fromCluster, "objects-from-cluster", false, "take those objects from the cluster")

	set.StringVar(&f.kubeconfig, "kubeconfig", "", "`file` that gives access to the cluster (default: the pod's service account)")
	set.StringVar(&f.contentType, "kube-api-content-type", runtime.ContentTypeProtobuf, "the encoding of calls to the API server")
	set.Float32Var(&f.qps, "kube-client-qps", rest.DefaultQPS, "calls a second to the API server")
	set.IntVar(&f.burst, "kube-client-burst", rest.DefaultBurst, "calls that may exceed that rate")

	set.StringVar(&f.address, "address", ":8085", "`host:port` to serve /metrics and /health-check on")
	set.DurationVar(&f.maxInactivity, "max-inactivity", 10*time.Minute, "the health check fails after this long without a loop")
	set.DurationVar(&f.maxStartupTime, "max-startup-time", 20*time.Minute, "the same, before the first loop")
	set.IntVarP(&f.verbosity, "v", "v", 0, "at 5 or more, log debug lines too")

	e := &f.election
	set.BoolVar(&e.enabled, "leader-elect", true, "act only while holding the stock autoscaler's Lease")
	set.DurationVar(&e.leaseDuration, "leader-elect-lease-duration", 15*time.Second, "how long a standby waits for a Lease that is not renewed")
	set.DurationVar(&e.renewDeadline, "leader-elect-renew-deadline", 10*time.Second, "how long the leader tries to renew it before exiting")
	set.DurationVar(&e.retryPeriod, "leader-elect-retry-period", 2*time.Second, "the time between tries")
	set.StringVar(&e.name, "leader-elect-resource-name", "cluster-autoscaler", "the Lease's `name`")
	set.StringVar(&e.namespace, "leader-elect-resource-namespace", "", "must be that of --namespace")
	set.StringVar(&e.kind, "leader-elect-resource-lock", resourcelock.LeasesResourceLock, "must be leases")

	// OpenShift's operator and upstream's manifests pass these.
	set.IntVar(&f.softTaints, "max-bulk-soft-taint-count", 0, "must be 0")
	set.Bool("record-duplicated-events", false, "has no effect")
	set.Bool("logtostderr", true, "has no effect")
	set.Bool("alsologtostderr", false, "has no effect")
	set.String("stderrthreshold", "", "has no effect")
	return f
}

func (f *flags) check() (err error) {
	if f.settings, err = f.loop.Settings(); err != nil {
		return err
	}
	switch e := f.election; {
	case !strings.EqualFold(strings.TrimSpace(f.cloudProvider), "externalgrpc"):
		return fmt.Errorf("--cloud-provider: %.40q is not supported; run it as `outrigger serve`, and name that in a --cloud-config with --cloud-provider=externalgrpc", f.cloudProvider)
	case len(f.cloudConfigs) == 0:
		return errors.New("--cloud-config: at least one is required, a file with `address: HOST:PORT` of a provider")
	case f.objectsFile != "" && f.fromCluster:
		return errors.New("--objects-file and --objects-from-cluster: give one or the other")
	case f.contentType != runtime.ContentTypeProtobuf && f.contentType != runtime.ContentTypeJSON:
		return fmt.Errorf("--kube-api-content-type: must be %s or %s", runtime.ContentTypeProtobuf, runtime.ContentTypeJSON)
	case !(f.qps > 0) || f.burst == 0:
		return errors.New("--kube-client-qps and --kube-client-burst: must be above 0")
	case min(f.maxInactivity, f.maxStartupTime) <= f.settings.ScanInterval:
		return errors.New("--max-inactivity and --max-startup-time: must be longer than --scan-interval, or the health check would fail")
	case f.softTaints != 0:
		return errors.New("--max-bulk-soft-taint-count: only 0 is supported; nodes get no PreferNoSchedule taint")
	case e.kind != resourcelock.LeasesResourceLock:
		return errors.New("--leader-elect-resource-lock: only leases is supported")
	case e.namespace != "" && e.namespace != f.settings.Namespace:
		return errors.New("--leader-elect-resource-namespace: must be that of --namespace, where the stock autoscaler keeps its Lease whatever this flag says")
	case e.name == "":
		return errors.New("--leader-elect-resource-name: must not be empty")
	case e.retryPeriod == 0 || e.renewDeadline.Seconds() <= leaderelection.JitterFactor*e.retryPeriod.Seconds():
		return errors.New("--leader-elect-retry-period: must be above 0, and --leader-elect-renew-deadline over 1.2 times as long")
	case e.leaseDuration.Truncate(time.Second) <= e.renewDeadline:
		return errors.New("--leader-elect-lease-duration: its whole seconds must be longer than --leader-elect-renew-deadline")
	}
	return nil
}
