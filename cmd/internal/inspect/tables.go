// Package inspect turns a server's status into tables and findings for people.
package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/duration"

	pb "github.com/outrigger-autoscaler/outrigger/proto/outrigger/v1"
)

// Printable keeps the infrastructure's text from moving the cursor or breaking a table.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

func table(rows [][]string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = Printable(row[i])
		}
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush() // a Builder takes everything
	return trailingSpaces.ReplaceAllString(text.String(), "")
}

var trailingSpaces = regexp.MustCompile(`(?m) +$`)

func withAge(problem *pb.Problem) string {
	return fmt.Sprintf("%s (%s ago)", problem.GetMessage(), duration.HumanDuration(time.Since(problem.GetAt().AsTime())))
}

func stateOf(machine *pb.Machine) string {
	if machine.GetFailure() != nil {
		return "failed"
	}
	return strings.ToLower(strings.TrimPrefix(machine.GetState().String(), "MACHINE_STATE_"))
}

func condition(group *pb.Group) string {
	switch {
	case group.GetPaused():
		return "paused"
	case group.GetFrozenReason() != "":
		return "frozen"
	case group.GetStale():
		return "stale"
	case slices.ContainsFunc(group.GetMachines(), func(m *pb.Machine) bool { return m.GetFailure() != nil }):
		return "failing"
	}
	return "ok"
}

// Groups is a table with a row for each group.
func Groups(status *pb.StatusResponse) string {
	rows := [][]string{{"GROUP", "BACK END", "MIN", "MAX", "TARGET", "RUNNING", "CREATING", "FAILED", "DELETING", "STATE"}}
	for _, group := range status.GetGroups() {
		counts := map[string]int{}
		for _, machine := range group.GetMachines() {
			counts[stateOf(machine)]++
		}
		numbers := fmt.Sprint(group.GetMinSize(), group.GetMaxSize(), group.GetTargetSize(), counts["running"], counts["creating"], counts["failed"], counts["deleting"])
		rows = append(rows, slices.Concat([]string{group.GetId(), group.GetBackend()}, strings.Fields(numbers), []string{condition(group)}))
	}
	return table(rows)
}

// Machines is a table of a group's machines.
func Machines(group *pb.Group) string {
	rows := [][]string{{"MACHINE", "STATE", "NODE", "ERROR"}}
	for _, machine := range group.GetMachines() {
		name, problem := machine.GetProviderId(), ""
		if machine.GetPlaceholder() {
			name = "(unfilled slot)"
		}
		if failure := machine.GetFailure(); failure != nil {
			problem = failure.GetCode() + ": " + failure.GetMessage()
		}
		rows = append(rows, []string{name, stateOf(machine), cmp.Or(machine.GetNodeName(), "-"), problem})
	}
	return table(rows)
}

// Template is a table of a group's next Node, and where each figure came from.
func Template(group *pb.Group) string {
	template, rows := group.GetTemplate(), [][]string{{"RESOURCE", "CAPACITY", "ALLOCATABLE", "SOURCE"}}
	for _, figure := range template.GetFigures() {
		source := map[pb.Source]string{pb.Source_SOURCE_DECLARED: "declared", pb.Source_SOURCE_LEARNED: "learned from Node ", pb.Source_SOURCE_COMPUTED: "computed for "}[figure.GetSource()]
		rows = append(rows, []string{figure.GetResource(), readable(figure.GetCapacity()), readable(figure.GetAllocatable()), strings.TrimSuffix(source+figure.GetOrigin(), " for ")})
	}
	var labels []string
	for _, key := range slices.Sorted(maps.Keys(template.GetLabels())) {
		if key != "kubernetes.io/hostname" {
			labels = append(labels, key+"="+template.GetLabels()[key])
		}
	}
	return table(rows) + table([][]string{{"Labels:", cmp.Or(strings.Join(labels, ", "), "none")}, {"Taints:", cmp.Or(strings.Join(template.GetTaints(), ", "), "none")}})
}

// readable rounds a kubelet's kibibytes down to mebibytes.
func readable(quantity string) string {
	if parsed, err := resource.ParseQuantity(quantity); err == nil && strings.HasSuffix(quantity, "Ki") && parsed.Value() > 1<<27 {
		return fmt.Sprintf("%dMi", parsed.Value()>>20)
	}
	return quantity
}

// Notes lists all that is amiss, each error with its age. It is empty if nothing is.
func Notes(status *pb.StatusResponse) string {
	var notes strings.Builder
	note := func(about, text string) { fmt.Fprintln(&notes, Printable(about+": "+text)) }
	if status.GetDryRun() {
		note("server", "dry run: every write is refused")
	}
	if problem := status.GetConfigError(); problem != nil {
		note("config", withAge(problem))
	}
	for _, warning := range status.GetWarnings() {
		note("config", warning)
	}
	for _, backend := range status.GetBackends() {
		if problem := backend.GetError(); problem != nil {
			note("back end "+backend.GetName(), withAge(problem))
		} else if backend.GetListedAt() == nil {
			note("back end "+backend.GetName(), "not listed yet")
		}
		for _, ignored := range backend.GetIgnoredGroups() {
			note(ignored.GetName(), "not offered: "+ignored.GetReason())
		}
	}
	for _, group := range status.GetGroups() {
		if reason := group.GetFrozenReason(); reason != "" && !group.GetPaused() {
			note(group.GetId(), "frozen: "+reason)
		}
		for _, warning := range group.GetWarnings() {
			note(group.GetId(), warning)
		}
		if problem := group.GetLastError(); problem != nil {
			note(group.GetId(), "last error: "+withAge(problem))
		}
	}
	return notes.String()
}
