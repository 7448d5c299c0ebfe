package server

import (
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	pb "github.com/outrigger-autoscaler/outrigger/proto/outrigger/v1"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
)

var (
	backendUp     = prometheus.NewDesc("outrigger_backend_up", "1 if the back end's last poll succeeded.", []string{"backend"}, nil)
	configOK      = prometheus.NewDesc("outrigger_config_ok", "1 unless the latest edit of the config file was refused.", nil, nil)
	groupMachines = prometheus.NewDesc("outrigger_group_machines", "A group's machines and unfilled slots.", []string{"backend", "group", "state"}, nil)
)

var groupGauges = []struct {
	desc  *prometheus.Desc
	value func(*groups.View) float64
}{
	{groupDesc("target_size", "Machines that the group has or is getting."), func(v *groups.View) float64 { return float64(v.Target) }},
	{groupDesc("min_size", "The minimum offered to the autoscaler."), func(v *groups.View) float64 { return float64(v.NodeGroup.GetMinSize()) }},
	{groupDesc("max_size", "The maximum offered to the autoscaler."), func(v *groups.View) float64 { return float64(v.NodeGroup.GetMaxSize()) }},
	{groupDesc("state_age_seconds", "Time since the group was last read."), func(v *groups.View) float64 { return time.Since(v.ReadAt).Seconds() }},
	{groupDesc("stale", "1 if the latest read failed and the last good state is served."), func(v *groups.View) float64 { return oneIf(v.Stale) }},
	{groupDesc("frozen", "1 if the group refuses all writes."), func(v *groups.View) float64 { return oneIf(v.Frozen != "") }},
	{groupDesc("paused", "1 if that is only because it is paused."), func(v *groups.View) float64 { return oneIf(v.Paused()) }},
}

func groupDesc(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("outrigger_group_"+name, help, []string{"backend", "group"}, nil)
}

func stateLabel(machine *pb.Machine) string {
	if machine.GetFailure() != nil {
		return "failed"
	}
	return strings.ToLower(strings.TrimPrefix(machine.GetState().String(), "MACHINE_STATE_"))
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// snapshotCollector reads gauges off the snapshot, so a group that is gone leaves no series behind.
type snapshotCollector struct {
	manager *groups.Manager
	metrics *metrics
}

func (c snapshotCollector) Describe(descs chan<- *prometheus.Desc) {
	descs <- backendUp
	descs <- configOK
	descs <- groupMachines
	c.metrics.failures.Describe(descs)
	c.metrics.provisioning.Describe(descs)
	for _, gauge := range groupGauges {
		descs <- gauge.desc
	}
}

func (c snapshotCollector) Collect(samples chan<- prometheus.Metric) {
	snapshot := c.manager.Snapshot()
	samples <- prometheus.MustNewConstMetric(configOK, prometheus.GaugeValue, oneIf(snapshot.ConfigProblem == nil))
	for _, backend := range snapshot.Backends {
		samples <- prometheus.MustNewConstMetric(backendUp, prometheus.GaugeValue, oneIf(backend.Failure == nil && !backend.ListedAt.IsZero()), backend.Name)
	}
	for _, view := range snapshot.Views {
		for _, gauge := range groupGauges {
			samples <- prometheus.MustNewConstMetric(gauge.desc, prometheus.GaugeValue, gauge.value(view), view.Backend, view.NodeGroup.GetId())
		}
		// These are there from zero, or their first rise would not show.
		samples <- c.metrics.failures.WithLabelValues(view.Backend, view.NodeGroup.GetId())
		samples <- c.metrics.provisioning.WithLabelValues(view.Backend, view.NodeGroup.GetId()).(prometheus.Histogram)
		counts := map[string]float64{"running": 0, "creating": 0, "deleting": 0, "failed": 0}
		for _, machine := range machines(snapshot, view) {
			counts[stateLabel(machine)]++
		}
		for state, count := range counts {
			samples <- prometheus.MustNewConstMetric(groupMachines, prometheus.GaugeValue, count, view.Backend, view.NodeGroup.GetId(), state)
		}
	}
}
