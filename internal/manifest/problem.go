package manifest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Severity says whether a problem stops a resource from working.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Problem is one mistake in a file.
type Problem struct {
	Severity Severity `json:"severity"`
	File     string   `json:"file"`
	Line     int      `json:"line"`
	// Resource is the kind and name, such as McpServer/erp. It is empty for a mistake of syntax.
	Resource string `json:"resource,omitempty"`
	Field    string `json:"field,omitempty"`
	Message  string `json:"message"`
}

// String has the form that editors and CI systems know from compilers.
func (p Problem) String() string {
	parts := []string{p.File + ":" + strconv.Itoa(p.Line), string(p.Severity), p.Resource, p.Field, p.Message}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

// Problems is a list of mistakes.
type Problems []Problem

// Count returns how many have this severity.
func (ps Problems) Count(severity Severity) int {
	n := 0
	for _, p := range ps {
		if p.Severity == severity {
			n++
		}
	}
	return n
}

// Sorted returns the problems by file and line, each once.
func (ps Problems) Sorted() Problems {
	sorted := append(Problems{}, ps...)
	slices.SortFunc(sorted, func(a, b Problem) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, strings.Compare(a.Resource, b.Resource),
			strings.Compare(a.Field, b.Field), strings.Compare(a.Message, b.Message))
	})
	return slices.Compact(sorted)
}

// String has one line for each problem.
func (ps Problems) String() string {
	var text strings.Builder
	for _, p := range ps {
		text.WriteString(p.String() + "\n")
	}
	return text.String()
}
