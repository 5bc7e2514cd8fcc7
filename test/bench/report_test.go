//go:build bench

// Package bench measures the project against its speed targets. Run it with make bench.
//
// Each benchmark does its own timing, ignores b.N, and records rows of one table.
package bench

import (
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"testing"
)

// row is one line of the table.
type row struct {
	Path     string // what was measured
	Baseline string // what it is compared with, if anything
	Measured string
	Target   string // empty for a figure that has no target
	Met      bool
}

var rows []row

func record(r row) { rows = append(rows, r) }

func TestMain(m *testing.M) {
	var err error
	if programDir, err = os.MkdirTemp("", "evamcp-bench"); err != nil {
		log.Fatal(err)
	}
	code := m.Run()
	printTable("Targets", "| Path | Baseline | Measured | Target | Met |\n|---|---|---|---|---|", func(r row) []string {
		if r.Target == "" {
			return nil
		}
		return []string{r.Path, r.Baseline, r.Measured, r.Target, map[bool]string{true: "yes", false: "**no**"}[r.Met]}
	})
	printTable("Other paths", "| Path | Baseline | Measured |\n|---|---|---|", func(r row) []string {
		if r.Target != "" {
			return nil
		}
		return []string{r.Path, r.Baseline, r.Measured}
	})
	if err := os.RemoveAll(programDir); err != nil {
		log.Print(err)
	}
	os.Exit(code)
}

func printTable(title, head string, cells func(row) []string) {
	var lines []string
	for _, r := range rows {
		if line := cells(r); line != nil {
			lines = append(lines, "| "+strings.Join(line, " | ")+" |")
		}
	}
	if lines != nil {
		fmt.Printf("\n## %s\n\n%s\n%s\n", title, head, strings.Join(lines, "\n"))
	}
}

// alternate measures the sides in turn, so that a busy machine slows all alike, and returns the median of each.
func alternate(rounds int, sides ...func() float64) []float64 {
	samples := make([][]float64, len(sides))
	for range rounds {
		for i, side := range sides {
			samples[i] = append(samples[i], side())
		}
	}
	medians := make([]float64, len(sides))
	for i := range sides {
		medians[i] = quantile(samples[i], 0.5)
	}
	return medians
}

func quantile(samples []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	return sorted[min(int(q*float64(len(sorted))), len(sorted)-1)]
}
