//go:build bench

// Package bench times the built binaries, beside the stock ones where those are
// given. `make bench` runs it. A benchmark is a function that sets a scene for
// one contender and returns figures; compare does the rest.
package bench

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// A figure is one measurement. Less is better.
type figure struct {
	name  string
	value float64
	unit  string
}

// contenders are the paths of two programs that do the same job. Stock may be empty.
type contenders struct{ stock, ours string }

var rows []string

func TestMain(m *testing.M) {
	if address := os.Getenv(readerVariable); address != "" {
		timeReads(address)
	}
	code := m.Run()
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	if len(rows) > 0 {
		fmt.Fprintln(table, "\n\tstock\tours\tratio")
	}
	for _, row := range rows {
		fmt.Fprintln(table, row)
	}
	_ = table.Flush()
	growth.print()
	os.Exit(code)
}

// compare measures each contender in a fresh scene for some rounds, and adds the medians to the table.
func compare(b *testing.B, c contenders, rounds int, measure func(b *testing.B, program string) []figure) {
	stock, ours := medians(b, "stock", c.stock, rounds, measure), medians(b, "ours", c.ours, rounds, measure)
	for i, our := range ours {
		theirs, ratio := "-", "-"
		if stock != nil {
			theirs, ratio = stock[i].String(), fmt.Sprintf("%.1fx", stock[i].value/our.value)
		}
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s", our.name, theirs, our, ratio))
	}
}

func medians(b *testing.B, name, program string, rounds int, measure func(*testing.B, string) []figure) []figure {
	if program == "" {
		return nil
	}
	var results [][]figure
	for range rounds {
		// A round is a sub-benchmark so that its processes end before the next begins.
		passed := b.Run(name, func(b *testing.B) {
			figures := measure(b, program)
			results = append(results, figures)
			b.ReportMetric(0, "ns/op") // it would count the set-up
			b.ReportMetric(figures[0].value, cmp.Or(figures[0].unit, "count"))
		})
		if !passed {
			b.FailNow()
		}
	}
	if len(results) == 0 {
		return nil // left out by -bench
	}
	middle := slices.Clone(results[0])
	for i := range middle {
		var values []float64
		for _, figures := range results {
			values = append(values, figures[i].value)
		}
		slices.Sort(values)
		middle[i].value = values[len(values)/2]
	}
	return middle
}

func (f figure) String() string { return strings.TrimSpace(f.number() + " " + f.unit) }

func (f figure) number() string {
	switch {
	case f.value < 1:
		return fmt.Sprintf("%.2g", math.Round(f.value*100)/100)
	case f.value < 10:
		return fmt.Sprintf("%.2g", f.value)
	}
	return message.NewPrinter(language.English).Sprintf("%.0f", f.value)
}

// growthTable is in Markdown, as docs/performance.md has it: a column for each back end, and in each cell both sizes.
type growthTable struct{ lines []string }

var growth growthTable

func (t *growthTable) add(column string, usual, tenfold []figure) {
	if usual == nil || tenfold == nil { // left out by -bench
		for _, f := range slices.Concat(usual, tenfold) {
			rows = append(rows, fmt.Sprintf("%s: %s\t-\t%s\t-", column, f.name, f))
		}
		return
	}
	if t.lines == nil {
		t.lines = []string{"\n| |", "|---|"}
		for _, f := range usual {
			t.lines = append(t.lines, "| "+f.name+" |")
		}
	}
	t.lines[0] += " " + column + " |"
	t.lines[1] += "---|"
	for i := range usual {
		t.lines[2+i] += fmt.Sprintf(" %s → %s |", usual[i].number(), tenfold[i])
	}
}

func (t *growthTable) print() {
	for _, line := range t.lines {
		fmt.Println(line)
	}
}
