package report

import (
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/outrigger-autoscaler/outrigger/core/plan"
	"github.com/outrigger-autoscaler/outrigger/core/settings"
)

// metrics have the stock autoscaler's names, so that its dashboards and alerts keep working.
type metrics struct {
	gauges                              map[string]*prometheus.GaugeVec
	activity                            *prometheus.GaugeVec
	durations                           *prometheus.HistogramVec
	scaledUp, unregisteredRemoved       prometheus.Counter
	failedScaleUps, scaledDown, evicted *prometheus.CounterVec
}

var gauges = []struct{ name, label, help string }{
	{"cluster_safe_to_autoscale", "", "1 unless too many Nodes are unready."},
	{"nodes_count", "state", "Nodes, and machines that have none."},
	{"node_groups_count", "node_group_type", "Groups."},
	{"unschedulable_pods_count", "type", "Pods that the scheduler has no room for."},
	{"max_nodes_count", "", "The most Nodes that the limits and the groups allow."},
	{"cluster_cpu_current_cores", "", "Cores, with those on their way."},
	{"cluster_memory_current_bytes", "", "Memory, with that on its way."},
	{"cpu_limits_cores", "direction", "The limits on cores."},
	{"memory_limits_bytes", "direction", "The limits on memory."},
	{"unneeded_nodes_count", "", "Nodes that the cluster can do without."},
	{"scale_down_in_cooldown", "", "1 while a delay holds removals back."},
	{"node_group_min_count", "node_group", "A group's minimum."},
	{"node_group_max_count", "node_group", "A group's maximum."},
	{"node_group_target_count", "node_group", "A group's target."},
	{"node_group_healthiness", "node_group", "1 unless the group is frozen or too many of its Nodes are unready."},
	{"node_group_backoff_status", "node_group", "1 while the group is backed off."},
}

func newMetrics(registry prometheus.Registerer) *metrics {
	const namespace = "cluster_autoscaler"
	with := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help}, labels)
	}
	m := &metrics{
		gauges:   map[string]*prometheus.GaugeVec{},
		activity: with.NewGaugeVec(prometheus.GaugeOpts{Namespace: namespace, Name: "last_activity", Help: "When the core last did something, in Unix time."}, []string{"activity"}),
		durations: with.NewHistogramVec(prometheus.HistogramOpts{
			Namespace: namespace, Name: "function_duration_seconds", Help: "Time that a loop took.", Buckets: prometheus.ExponentialBuckets(0.001, 2, 16),
		}, []string{"function"}),
		scaledUp:            counter("scaled_up_nodes_total", "Nodes ordered.").WithLabelValues(),
		unregisteredRemoved: counter("old_unregistered_nodes_removed_count", "Machines removed because they never joined.").WithLabelValues(),
		failedScaleUps:      counter("failed_scale_ups_total", "Orders that failed.", "reason"),
		scaledDown:          counter("scaled_down_nodes_total", "Nodes removed.", "reason"),
		evicted:             counter("evicted_pods_total", "Pods evicted.", "eviction_result"),
	}
	// A counter that appears with its first failure shows no increase.
	m.failedScaleUps.WithLabelValues("timeout")
	m.failedScaleUps.WithLabelValues("cloudProviderError")
	for _, reason := range []string{"empty", "underutilized", "unready"} {
		m.scaledDown.WithLabelValues(reason)
	}
	m.evicted.WithLabelValues("succeeded")
	m.activity.WithLabelValues("main").SetToCurrentTime() // or a core that never loops would raise no alert
	for _, g := range gauges {
		m.gauges[g.name] = with.NewGaugeVec(prometheus.GaugeOpts{Namespace: namespace, Name: g.name, Help: g.help}, strings.Fields(g.label))
	}
	return m
}

func (m *metrics) looped(took time.Duration) {
	m.durations.WithLabelValues("main").Observe(took.Seconds())
	m.activity.WithLabelValues("main").SetToCurrentTime()
}

func (m *metrics) observe(given *settings.Settings, p *plan.Plan) {
	set := func(name string, value int64, label ...string) {
		m.gauges[name].WithLabelValues(label...).Set(float64(value))
	}
	flag := func(on bool) int64 { return choose[int64](on, 1, 0) }
	c, limits := p.Counts, given.Limits
	for state, count := range map[string]int{"ready": c.Ready, "unready": c.Unready, "notStarted": c.Starting, "unregistered": c.Unregistered, "longUnregistered": c.LongUnregistered} {
		set("nodes_count", int64(count), state)
	}
	set("cluster_safe_to_autoscale", flag(p.Healthy))
	set("node_groups_count", int64(len(p.Groups)), "autoscaled")
	set("unschedulable_pods_count", int64(p.Pending), "unschedulable")
	set("cluster_cpu_current_cores", p.Size.Cores)
	set("cluster_memory_current_bytes", p.Size.Memory)
	set("cpu_limits_cores", limits.Cores.Min, "minimum")
	set("cpu_limits_cores", limits.Cores.Max, "maximum")
	set("memory_limits_bytes", limits.Memory.Min, "minimum")
	set("memory_limits_bytes", limits.Memory.Max, "maximum")
	set("unneeded_nodes_count", int64(c.Unneeded))
	set("scale_down_in_cooldown", flag(p.Cooldown))

	for _, g := range gauges {
		if g.label == "node_group" {
			m.gauges[g.name].Reset() // a group that is gone leaves no series behind
		}
	}
	most := 0
	for _, g := range p.Groups {
		name := p.Names.Of(g.Key)
		most += g.Max
		set("node_group_min_count", int64(g.Min), name)
		set("node_group_max_count", int64(g.Max), name)
		set("node_group_target_count", int64(g.Target), name)
		set("node_group_healthiness", flag(g.Healthy && g.Frozen == ""), name)
		set("node_group_backoff_status", flag(g.Backoff != nil), name)
	}
	set("max_nodes_count", int64(choose(limits.MaxNodes > 0, min(limits.MaxNodes, most), most)))
}
