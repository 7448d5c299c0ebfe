package settings

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

// Flags are the stock flags that make Settings.
type Flags struct {
	set   *pflag.FlagSet
	bound *Settings

	cores, memory, expanders string
	gpus, ignoreTaints       []string
	gracefulSeconds          int32
}

// AddFlags defines them in set, and makes it read an underscore in a name as the stock autoscaler does.
func AddFlags(set *pflag.FlagSet) *Flags {
	set.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName { return pflag.NormalizedName(normalize(name)) })
	f := &Flags{set: set, bound: Default()}
	f.addGeneral()
	f.addScaleUp()
	f.addScaleDown()
	return f
}

func normalize(name string) string { return strings.ReplaceAll(name, "_", "-") }

// define gives a flag the default that its field holds.
func define[T any](typed func(*T, string, T, string), field *T, name, usage string) {
	typed(field, name, *field, usage)
}

func (f *Flags) addGeneral() {
	set, s := f.set, f.bound
	define(set.DurationVar, &s.ScanInterval, "scan-interval", "how often the cluster is looked at")
	define(set.BoolVar, &s.DryRun, "dry-run", "plan and report, but change no group and no node, and take no Lease")
	define(set.StringVar, &s.Namespace, "namespace", "where the Lease, the status and the priorities are")
	define(set.BoolVar, &s.WriteStatusConfigMap, "write-status-configmap", "keep the status in a ConfigMap")
	define(set.StringVar, &s.StatusConfigMapName, "status-config-map-name", "the `name` of that ConfigMap")

	define(set.IntVar, &s.Limits.MaxNodes, "max-nodes-total", "the most nodes in the cluster, unmanaged and booting ones included; 0 for no limit")
	set.StringVar(&f.cores, "cores-total", fmt.Sprintf("0:%d", s.Limits.Cores.Max), "the cluster's cores, as `min:max`")
	set.StringVar(&f.memory, "memory-total", fmt.Sprintf("0:%d", s.Limits.Memory.Max/gibibyte), "the cluster's memory in GiB, as `min:max`")
	set.StringArrayVar(&f.gpus, "gpu-total", nil, "the cluster's GPUs of one type, as `type:min:max`; repeatable")

	define(set.Int32Var, &s.ExpendablePodsPriorityCutoff, "expendable-pods-priority-cutoff", "pods below this `priority` neither get nor keep a node")
	define(set.DurationVar, &s.Group.ProvisionTime, "max-node-provision-time", "how long a machine may take to register")
	define(set.DurationVar, &s.MaxNodeStartupTime, "max-node-startup-time", "how long a registered node may take to be Ready")
	define(set.StringArrayVar, &s.StartupTaints, "startup-taint", "the `key` of a taint that a node has until it has started; repeatable")
	define(set.StringArrayVar, &f.ignoreTaints, "ignore-taint", "the older name of --startup-taint")
	define(set.StringArrayVar, &s.StatusTaints, "status-taint", "the `key` of a taint that new nodes will not have; repeatable")
	define(set.IntVar, &s.OKTotalUnreadyCount, "ok-total-unready-count", "this many unready nodes are never too many")
	define(set.Float64Var, &s.MaxTotalUnreadyPercentage, "max-total-unready-percentage", "above this `percentage`, too many nodes are unready")
}

func (f *Flags) addScaleUp() {
	set, up := f.set, &f.bound.ScaleUp
	set.StringVar(&f.expanders, "expander", string(up.Expanders[0]), fmt.Sprintf("how a group is chosen: a comma-separated `chain` of %v", allExpanders))
	define(set.DurationVar, &up.NewPodDelay, "new-pod-scale-up-delay", "younger pods get no new node")
	define(set.BoolVar, &up.EnforceMinSize, "enforce-node-group-min-size", "grow a group that is below its minimum")
	define(set.IntVar, &up.MaxNodesPerScaleUp, "max-nodes-per-scaleup", "the most nodes in one scale-up; 0 for no limit")
	define(set.BoolVar, &up.Balance, "balance-similar-node-groups", "keep similar groups at similar sizes")
	define(set.StringArrayVar, &up.BalancingIgnoreLabels, "balancing-ignore-label", "a `label` in which similar groups may differ; repeatable")
	define(set.StringArrayVar, &up.BalancingLabels, "balancing-label", "compare groups by this `label` alone; repeatable")
	define(set.Float64Var, &up.MemoryDifferenceRatio, "memory-difference-ratio", "how far the memory of similar groups may differ")
	define(set.Float64Var, &up.AllocatableDifferenceRatio, "max-allocatable-difference-ratio", "how far their allocatable resources may differ")
	define(set.DurationVar, &up.InitialBackoff, "initial-node-group-backoff-duration", "how long a group rests after its first failure")
	define(set.DurationVar, &up.MaxBackoff, "max-node-group-backoff-duration", "the longest such rest")
	define(set.DurationVar, &up.BackoffReset, "node-group-backoff-reset-timeout", "after how long failures are forgotten")
}

func (f *Flags) addScaleDown() {
	set, down, group := f.set, &f.bound.ScaleDown, &f.bound.Group
	define(set.BoolVar, &down.Enabled, "scale-down-enabled", "remove nodes that are not needed")
	define(set.BoolVar, &down.UnreadyEnabled, "scale-down-unready-enabled", "remove unready ones too")
	define(set.Float64Var, &group.UtilizationThreshold, "scale-down-utilization-threshold", "a node with a smaller share requested may go")
	define(set.Float64Var, &group.GPUUtilizationThreshold, "scale-down-gpu-utilization-threshold", "the same for the GPUs of a node that has them")
	define(set.DurationVar, &group.UnneededTime, "scale-down-unneeded-time", "how long a node must be unneeded")
	define(set.DurationVar, &group.UnreadyTime, "scale-down-unready-time", "how long an unready node must be unneeded")
	define(set.BoolVar, &group.IgnoreDaemonSetsUtilization, "ignore-daemonsets-utilization", "leave DaemonSet pods out of utilization")
	define(set.BoolVar, &down.IgnoreMirrorPodsUtilization, "ignore-mirror-pods-utilization", "leave mirror pods out of utilization")
	define(set.DurationVar, &down.DelayAfterAdd, "scale-down-delay-after-add", "the pause after a scale-up")
	define(set.DurationVar, &down.DelayAfterDelete, "scale-down-delay-after-delete", "the pause after a removal")
	define(set.DurationVar, &down.DelayAfterFailure, "scale-down-delay-after-failure", "the pause after a failed removal")
	define(set.BoolVar, &down.LocalDelays, "scale-down-delay-type-local", "pause only the group concerned")
	define(set.BoolVar, &down.SkipSystemPods, "skip-nodes-with-system-pods", "keep nodes with kube-system pods that have no PodDisruptionBudget")
	define(set.DurationVar, &down.SystemPodDisruptionTimeout, "blocking-system-pod-distruption-timeout", "the age at which such a pod no longer keeps its node")
	define(set.BoolVar, &down.SkipLocalStorage, "skip-nodes-with-local-storage", "keep nodes with pods that use emptyDir or hostPath")
	define(set.BoolVar, &down.SkipCustomControllerPods, "skip-nodes-with-custom-controller-pods", "keep nodes with pods of custom controllers")
	define(set.IntVar, &down.MaxParallelism, "max-scale-down-parallelism", "the most nodes being removed at once")
	define(set.IntVar, &down.MaxDrainParallelism, "max-drain-parallelism", "the most of those being drained")
	define(set.BoolVar, &down.Cordon, "cordon-node-before-terminating", "cordon a node as well as tainting it")
	define(set.BoolVar, &down.EvictDaemonSetsIfEmpty, "daemonset-eviction-for-empty-nodes", "evict DaemonSet pods from empty nodes")
	define(set.BoolVar, &down.EvictDaemonSetsIfOccupied, "daemonset-eviction-for-occupied-nodes", "evict DaemonSet pods from drained nodes")
	define(set.DurationVar, &down.DelayAfterTaint, "node-delete-delay-after-taint", "the wait between tainting and draining")
	define(set.DurationVar, &down.MaxPodEvictionTime, "max-pod-eviction-time", "how long an eviction is tried")
	define(set.DurationVar, &down.DeletionDelayTimeout, "node-deletion-delay-timeout", "the longest wait for a node's delay-deletion annotations")
	set.Int32Var(&f.gracefulSeconds, "max-graceful-termination-sec", int32(down.MaxGracefulTermination/time.Second), "the most `seconds` that an evicted pod gets to stop")
}

// Settings checks what has been parsed. Its error names each flag that is wrong.
func (f *Flags) Settings() (*Settings, error) {
	s := *f.bound
	s.ScaleDown.MaxGracefulTermination = time.Duration(f.gracefulSeconds) * time.Second
	problems := f.checkNumbers()
	check := func(flag string, err error) {
		if err != nil {
			problems = append(problems, fmt.Errorf("--%s: %w", flag, err))
		}
	}
	var err error
	s.Limits.Cores, err = parseRange(f.cores, 1)
	check("cores-total", err)
	s.Limits.Memory, err = parseRange(f.memory, gibibyte)
	check("memory-total", err)
	s.Limits.GPUs, err = parseGPUs(f.gpus)
	check("gpu-total", err)
	s.ScaleUp.Expanders, err = parseExpanders(strings.Split(f.expanders, ","))
	check("expander", err)
	s.StartupTaints, err = parseKeys(s.StartupTaints, f.ignoreTaints)
	check("startup-taint", err)
	s.StatusTaints, err = parseKeys(s.StatusTaints)
	check("status-taint", err)
	s.ScaleUp.BalancingIgnoreLabels, err = parseKeys(s.ScaleUp.BalancingIgnoreLabels)
	check("balancing-ignore-label", err)
	s.ScaleUp.BalancingLabels, err = parseKeys(s.ScaleUp.BalancingLabels)
	check("balancing-label", err)
	check("balancing-ignore-label", s.ScaleUp.checkBalancing())
	check("namespace", checkName(s.Namespace, namespaceName))
	check("status-config-map-name", checkName(s.StatusConfigMapName, objectName))
	if s.ScaleUp.InitialBackoff > s.ScaleUp.MaxBackoff {
		check("initial-node-group-backoff-duration", errors.New("must not be longer than --max-node-group-backoff-duration"))
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	return &s, nil
}
