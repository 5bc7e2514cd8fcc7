package openapi

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"evamcp.dev/operator/internal/spelling"
	"evamcp.dev/operator/runtime/snapshot"
)

// Choice picks operations: those that match any of its entries, or all if it has none.
type Choice struct {
	Tags []string
	// Operations are tool names, operationIds or "GET /path", in which * stands for any characters.
	Operations []string
}

func (o *Operation) hasTag(tag string) bool {
	return slices.ContainsFunc(o.Tags, func(own string) bool { return strings.EqualFold(norm.NFC.String(own), norm.NFC.String(tag)) })
}

func (o *Operation) spellings() []string { return []string{o.Name, o.ID, o.String()} }

func (o *Operation) matches(pattern string) bool {
	return slices.ContainsFunc(o.spellings(), snapshot.ToolFilter{Allow: []string{pattern}}.Permits)
}

// names reports whether the choice asks for this very operation.
func (c Choice) names(o *Operation) bool {
	return slices.ContainsFunc(o.spellings(), func(spelt string) bool { return slices.Contains(c.Operations, spelt) })
}

// Choose returns the chosen operations in the document's order. An entry that matches none is an error.
func (d *Document) Choose(choice Choice) ([]*Operation, error) {
	var tags, spellings []string
	for _, o := range d.operations {
		tags, spellings = append(tags, o.Tags...), append(spellings, o.spellings()...)
	}
	for _, tag := range choice.Tags {
		if !slices.ContainsFunc(d.operations, func(o *Operation) bool { return o.hasTag(tag) }) {
			return nil, noMatch("has the tag", tag, tags)
		}
	}
	for _, pattern := range choice.Operations {
		if !slices.ContainsFunc(d.operations, func(o *Operation) bool { return o.matches(pattern) }) {
			return nil, noMatch("matches", pattern, spellings)
		}
	}
	return slices.DeleteFunc(slices.Clone(d.operations), func(o *Operation) bool {
		return len(choice.Tags)+len(choice.Operations) > 0 && !slices.ContainsFunc(choice.Tags, o.hasTag) && !slices.ContainsFunc(choice.Operations, o.matches)
	}), nil
}

func noMatch(relation, typed string, known []string) error {
	if closest := spelling.Closest(typed, known); closest != "" {
		return fmt.Errorf("no operation %s %q; did you mean %q?", relation, typed, closest)
	}
	return fmt.Errorf("no operation %s %q; --list shows them all", relation, typed)
}

// howToChoose shows the flags that make a result smaller, with the document's own tags.
func howToChoose(operations []*Operation) string {
	const mostShown = 20
	counts := map[string]int{}
	for _, o := range operations {
		for _, tag := range o.Tags {
			counts[tag]++
		}
	}
	advice := fmt.Sprintf("Choose with --operation (a name or a pattern, as in --operation %s) or --tag; --list shows every operation.", operations[0].Name)
	if len(counts) < 2 {
		return advice
	}
	tags := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	var shown []string
	for _, tag := range tags[:min(len(tags), mostShown)] {
		shown = append(shown, fmt.Sprintf("%s (%d)", tag, counts[tag]))
	}
	if len(tags) > mostShown {
		shown = append(shown, fmt.Sprintf("and %d more", len(tags)-mostShown))
	}
	return advice + "\nTags: " + strings.Join(shown, ", ")
}
