package fit

import (
	"context"
	"errors"
	"fmt"
	"sync"

	storagev1 "k8s.io/api/storage/v1"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/informers"
	corelisters "k8s.io/client-go/listers/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/feature"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/interpodaffinity"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeaffinity"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeports"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/noderesources"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeunschedulable"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodevolumelimits"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/tainttoleration"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumebinding"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumerestrictions"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumezone"
	"k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"k8s.io/kubernetes/pkg/scheduler/metrics"
)

// Scheduler holds the kube-scheduler's filter plugins, sorted by what their
// answers depend on. It serves one Simulation at a time, on one goroutine.
type Scheduler struct {
	ctx context.Context
	// These read only a Node's labels and taints, and the local ones and those for volumes also its own pods.
	cordon, taints, nodeAffinity fwk.FilterPlugin
	local, volumes               []fwk.FilterPlugin
	// These read the pods of other Nodes too.
	exclusiveVolumes fwk.FilterPlugin
	affinity         *interpodaffinity.InterPodAffinity

	lister *lister
	claims corelisters.PersistentVolumeClaimLister
	disks  corelisters.PersistentVolumeLister
}

// The plugins record into these whether or not anyone reads them.
var initMetrics = sync.OnceFunc(metrics.InitMetrics)

// NewScheduler registers the informers that the plugins read, so the factory is started afterwards.
func NewScheduler(ctx context.Context, factory informers.SharedInformerFactory) (*Scheduler, error) {
	initMetrics()
	s := &Scheduler{ctx: ctx, lister: &lister{}, claims: factory.Core().V1().PersistentVolumeClaims().Lister(), disks: factory.Core().V1().PersistentVolumes().Lister()}
	csi := csiNodes{nodevolumelimits.NewCSINodeLister(factory.Storage().V1().CSINodes().Lister()), s.lister}
	// The framework uses its context for a loop that flushes metrics, of which we record none.
	building, built := context.WithCancel(ctx)
	defer built()
	handle, err := runtime.NewFramework(building, nil, nil,
		runtime.WithInformerFactory(factory), runtime.WithSnapshotSharedLister(s.lister), runtime.WithSharedCSIManager(csi), runtime.WithParallelism(1))
	if err != nil {
		return nil, err
	}
	features := feature.NewSchedulerFeaturesFromGates(utilfeature.DefaultFeatureGate)
	// A new Node's drivers are yet to be installed, and resource claims are not simulated.
	features.EnableVolumeLimitScaling, features.EnableDRAExtendedResource, features.EnableStorageCapacityScoring = false, false, false
	// With this the affinity plugin would read a Node's pods, where it is shown none.
	features.EnableInterPodAffinityHostnameFastPath = false
	var errs []error
	filter := func(plugin fwk.Plugin, err error) fwk.FilterPlugin {
		errs = append(errs, err)
		filter, _ := plugin.(fwk.FilterPlugin)
		return filter
	}
	scoring := &config.ScoringStrategy{Type: config.LeastAllocated}
	s.cordon = filter(nodeunschedulable.New(ctx, nil, handle, features))
	s.taints = filter(tainttoleration.New(ctx, nil, handle, features))
	s.nodeAffinity = filter(nodeaffinity.New(ctx, &config.NodeAffinityArgs{}, handle, features))
	s.local = []fwk.FilterPlugin{
		filter(noderesources.NewFit(ctx, &config.NodeResourcesFitArgs{ScoringStrategy: scoring}, handle, features)),
		filter(nodeports.New(ctx, nil, handle, features)),
	}
	s.volumes = []fwk.FilterPlugin{
		filter(volumezone.New(ctx, nil, handle, features)),
		filter(volumebinding.New(ctx, &config.VolumeBindingArgs{}, handle, features)),
		filter(nodevolumelimits.NewCSI(ctx, nil, handle, features)),
	}
	s.exclusiveVolumes = filter(volumerestrictions.New(ctx, nil, handle, features))
	s.affinity, _ = filter(interpodaffinity.New(ctx, &config.InterPodAffinityArgs{}, handle, features)).(*interpodaffinity.InterPodAffinity)
	if err := errors.Join(errs...); err != nil {
		return nil, fmt.Errorf("setting up the scheduler's plugins: %w", err)
	}
	return s, nil
}

// lister is what the plugins read beside their arguments. They call none of its other methods while filtering.
type lister struct {
	fwk.SharedLister
	fwk.NodeInfoLister
	simulation *Simulation
	// related are the pods that bear on the one being prepared, each with its Node.
	related []fwk.NodeInfo
}

func (l *lister) NodeInfos() fwk.NodeInfoLister       { return l }
func (l *lister) StorageInfos() fwk.StorageInfoLister { return l }
func (l *lister) IsPVCUsedByPods(key string) bool     { return l.simulation.claims[key] > 0 }

func (l *lister) HavePodsWithRequiredAntiAffinityList() ([]fwk.NodeInfo, error) {
	return l.related, nil
}

// csiNodes gives a Node that does not exist yet the attach limits of one like it.
type csiNodes struct {
	fwk.CSINodeLister
	lister *lister
}

func (c csiNodes) CSINodes() fwk.CSINodeLister { return c }

func (c csiNodes) Get(name string) (*storagev1.CSINode, error) {
	if like, made := c.lister.simulation.alike[name]; made {
		name = like
	}
	return c.CSINodeLister.Get(name)
}
