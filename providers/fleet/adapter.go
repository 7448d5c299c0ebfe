package fleet

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// Options configure an Adapter.
type Options struct {
	// Name sets this fleet's records apart from those of another that has pools of the same names.
	Name  string
	Pools []string
	Pace  Pace
	// Cluster may be nil if no pool is reusable. Nodes are then left alone, and
	// a restart forgets the slots that were still waiting their turn.
	Cluster providers.Cluster
}

// Adapter is a providers.Provider over a Fleet. Close it to end its steps.
type Adapter struct {
	fleet   Fleet
	pace    Pace
	cluster providers.Cluster
	pools   map[string]*pool

	background context.Context
	cancel     context.CancelFunc
	steps      sync.WaitGroup
	stepSlots  chan struct{}

	// mu guards nodes, and every pool's latest reading and progress. It is never held across a call.
	mu    sync.Mutex
	reads uint64
	nodes *nodeIndex
}

type pool struct {
	name     string
	ledger   *ledger
	latest   *reading
	progress map[string]*progress
	// unmade is the progress of the machines that are still to be made.
	unmade []*progress
}

// New makes an Adapter.
func New(fleet Fleet, options Options) *Adapter {
	a := &Adapter{
		fleet: fleet, pace: options.Pace, cluster: options.Cluster, pools: map[string]*pool{},
		stepSlots: make(chan struct{}, options.Pace.parallelism()), nodes: newNodeIndex(),
	}
	a.background, a.cancel = context.WithCancel(context.Background())
	var records providers.Records = &MemoryRecords{}
	if options.Cluster != nil {
		records = options.Cluster
	}
	for _, name := range options.Pools {
		a.pools[name] = &pool{name: name, progress: map[string]*progress{}, ledger: newLedger(records, options.Name+"/"+name)}
	}
	return a
}

// Close abandons the steps under way, as a crash would. The next process repeats them.
func (a *Adapter) Close() error {
	a.cancel()
	a.steps.Wait()
	return nil
}

// Groups implements providers.Provider.
func (a *Adapter) Groups(ctx context.Context, only ...string) ([]providers.Group, error) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(a.pools)), func(name string) bool { return len(only) > 0 && !slices.Contains(only, name) })
	a.mu.Lock()
	a.reads++
	order := a.reads
	a.mu.Unlock()

	// The books come first: a machine leaves them only once a listing has shown its fate.
	books, bookErrs := a.loadBooks(ctx, names)
	busy := map[string]bool{}
	for _, b := range books {
		for id, e := range b.Machines {
			if e.Goal == Starting || e.Goal == Stopping {
				busy[id] = true
			}
		}
	}
	listed, err := a.fleet.Pools(ctx, names, busy)
	if err != nil {
		return nil, err
	}
	var nodes []*corev1.Node
	if a.cluster != nil {
		if nodes, err = a.cluster.Nodes(); err != nil {
			return nil, err
		}
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	var readings []*reading
	for _, p := range listed {
		if p.Err == nil {
			p.Err = bookErrs[p.Name]
		}
		readings = append(readings, newReading(p, books[p.Name], order))
	}
	a.nodes.hold(nodes)
	a.matchNodes(readings)
	for _, r := range readings {
		if p := a.pools[r.Name]; r.Err == nil && (p.latest == nil || p.latest.order < order) {
			p.latest = r
			p.observe(time.Now())
		}
	}
	groups := make([]providers.Group, len(readings))
	for i, r := range readings {
		groups[i] = a.group(r)
	}
	return groups, nil
}

// loadBooks gives an empty book for one that cannot be read.
func (a *Adapter) loadBooks(ctx context.Context, names []string) (map[string]*book, map[string]error) {
	books, errs := map[string]*book{}, map[string]error{}
	var mu sync.Mutex
	var loads errgroup.Group
	loads.SetLimit(16)
	for _, name := range names {
		loads.Go(func() error {
			b, _, err := a.pools[name].ledger.load(ctx)
			if err != nil {
				b = &book{}
			}
			mu.Lock()
			defer mu.Unlock()
			books[name], errs[name] = b, err
			return nil
		})
	}
	_ = loads.Wait() // each error is kept with its pool
	return books, errs
}
