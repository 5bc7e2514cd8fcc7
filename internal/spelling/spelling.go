// Package spelling finds the name that a user probably meant.
package spelling

import (
	"fmt"
	"slices"
	"strings"
)

const maxLength = 100

// Hint returns "; did you mean …?" to end a message with, or "" if no known name is close.
func Hint(typed string, known []string) string {
	if name := Closest(typed, known); name != "" {
		return fmt.Sprintf("; did you mean %q?", name)
	}
	return ""
}

// Closest returns the known name that is a few slips away from typed, or "".
func Closest(typed string, known []string) string {
	word := fold(typed)
	if len(word) > maxLength {
		return ""
	}
	closest, least := "", len(word)/4+2
	for _, name := range slices.Sorted(slices.Values(known)) {
		if slips := distance(word, fold(name)); slips < least && slips < len(word) {
			closest, least = name, slips
		}
	}
	return closest
}

// fold makes base_url, baseURL and base-url the same.
func fold(name string) []rune {
	return slices.DeleteFunc([]rune(strings.ToLower(name)), func(r rune) bool { return r == '_' || r == '-' })
}

// distance counts insertions, deletions, replacements and swaps of neighbours.
func distance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range b {
			row[j+1] = min(row[j], previous[j], previous[j+1]) + 1
			if a[i] == b[j] {
				row[j+1] = previous[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
