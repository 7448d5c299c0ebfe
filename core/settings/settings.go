// Package settings is what an operator tells the core: the stock flags, and OpenShift's objects.
package settings

import (
	"time"

	"github.com/outrigger-autoscaler/outrigger/internal/similar"
)

// Settings have the meanings and defaults of the stock flags. They are replaced, never changed in place.
type Settings struct {
	ScanInterval time.Duration
	DryRun       bool
	// Namespace holds the status, the priorities and the last known targets.
	Namespace            string
	WriteStatusConfigMap bool
	StatusConfigMapName  string
	// Problem says why the latest edit of the settings is not in force.
	Problem string

	Limits Limits
	// Bounds narrow those of the group whose id is the key, namespace/name, or the name alone.
	Bounds map[string]Range
	// Group holds the defaults that a provider may override for each group.
	Group GroupOptions

	ExpendablePodsPriorityCutoff int32
	MaxNodeStartupTime           time.Duration
	StartupTaints, StatusTaints  []string
	OKTotalUnreadyCount          int
	MaxTotalUnreadyPercentage    float64

	ScaleUp   ScaleUp
	ScaleDown ScaleDown
}

// Limits hold for the whole cluster.
type Limits struct {
	// MaxNodes is zero for no limit.
	MaxNodes int
	Cores    Range
	// Memory is in bytes.
	Memory Range
	// GPUs are by the value of the Node's GPU label.
	GPUs map[string]Range
}

// Range includes both its ends.
type Range struct{ Min, Max int64 }

// GroupOptions may differ from group to group.
type GroupOptions struct {
	UtilizationThreshold, GPUUtilizationThreshold float64
	UnneededTime, UnreadyTime, ProvisionTime      time.Duration
	ZeroOrMax, IgnoreDaemonSetsUtilization        bool
}

// Expander chooses among the groups that could serve pending pods.
type Expander string

// The expanders.
const (
	LeastWaste Expander = "least-waste"
	Priority   Expander = "priority"
	Price      Expander = "price"
	MostPods   Expander = "most-pods"
	LeastNodes Expander = "least-nodes"
	Random     Expander = "random"
)

// ScaleUp steers growth.
type ScaleUp struct {
	Expanders          []Expander
	NewPodDelay        time.Duration
	EnforceMinSize     bool
	MaxNodesPerScaleUp int

	Balance bool
	// BalancingLabels, if any, alone decide which groups are similar.
	BalancingIgnoreLabels, BalancingLabels            []string
	MemoryDifferenceRatio, AllocatableDifferenceRatio float64

	InitialBackoff, MaxBackoff, BackoffReset time.Duration
}

// ScaleDown steers shrinking.
type ScaleDown struct {
	Enabled, UnreadyEnabled                            bool
	DelayAfterAdd, DelayAfterDelete, DelayAfterFailure time.Duration
	// LocalDelays makes those delays hold only for the group that caused them.
	LocalDelays                 bool
	IgnoreMirrorPodsUtilization bool

	SkipSystemPods, SkipLocalStorage, SkipCustomControllerPods bool
	SystemPodDisruptionTimeout                                 time.Duration

	MaxParallelism, MaxDrainParallelism                       int
	Cordon, EvictDaemonSetsIfEmpty, EvictDaemonSetsIfOccupied bool
	DelayAfterTaint, MaxPodEvictionTime, DeletionDelayTimeout time.Duration
	MaxGracefulTermination                                    time.Duration
}

// Default is what the stock autoscaler does when it is given no flag.
func Default() *Settings {
	const maxCores = 5000 * 64
	return &Settings{
		ScanInterval: 10 * time.Second, Namespace: "kube-system",
		WriteStatusConfigMap: true, StatusConfigMapName: "cluster-autoscaler-status",
		Limits: Limits{Cores: Range{Max: maxCores}, Memory: Range{Max: maxCores * 20 << 30}},
		Group: GroupOptions{
			UtilizationThreshold: 0.5, GPUUtilizationThreshold: 0.5,
			UnneededTime: 10 * time.Minute, UnreadyTime: 20 * time.Minute, ProvisionTime: 15 * time.Minute,
		},
		ExpendablePodsPriorityCutoff: -10, MaxNodeStartupTime: 15 * time.Minute,
		OKTotalUnreadyCount: 3, MaxTotalUnreadyPercentage: 45,
		ScaleUp: ScaleUp{
			Expanders: []Expander{LeastWaste}, MaxNodesPerScaleUp: 1000,
			MemoryDifferenceRatio: similar.Default.MemoryRatio, AllocatableDifferenceRatio: similar.Default.AllocatableRatio,
			InitialBackoff: 5 * time.Minute, MaxBackoff: 30 * time.Minute, BackoffReset: 3 * time.Hour,
		},
		ScaleDown: ScaleDown{
			Enabled: true, UnreadyEnabled: true, DelayAfterAdd: 10 * time.Minute, DelayAfterFailure: 3 * time.Minute,
			SkipSystemPods: true, SkipLocalStorage: true, SkipCustomControllerPods: true, SystemPodDisruptionTimeout: time.Hour,
			MaxParallelism: 10, MaxDrainParallelism: 1, Cordon: true, EvictDaemonSetsIfOccupied: true,
			DelayAfterTaint: 5 * time.Second, MaxPodEvictionTime: 2 * time.Minute, DeletionDelayTimeout: 2 * time.Minute,
			MaxGracefulTermination: 10 * time.Minute,
		},
	}
}
