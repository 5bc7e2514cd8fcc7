package snapshot

import (
	"slices"
	"strings"
)

// ToolFilter chooses tools by patterns, in which * stands for any run of characters.
type ToolFilter struct {
	// Allow admits every tool when it is empty.
	Allow []string `json:"allow,omitempty"`
	Deny  []string `json:"deny,omitempty"`
}

// Permits reports whether name is allowed and not denied.
func (f ToolFilter) Permits(name string) bool {
	matches := func(pattern string) bool { return match(pattern, name) }
	return (len(f.Allow) == 0 || slices.ContainsFunc(f.Allow, matches)) && !slices.ContainsFunc(f.Deny, matches)
}

// match is not path.Match, whose * stops at a slash: a tool's name may hold one.
func match(pattern, name string) bool {
	literal, pattern, wild := strings.Cut(pattern, "*")
	if !wild {
		return name == literal
	}
	name, found := strings.CutPrefix(name, literal)
	for found {
		if literal, pattern, wild = strings.Cut(pattern, "*"); !wild {
			return strings.HasSuffix(name, literal)
		}
		_, name, found = strings.Cut(name, literal)
	}
	return false
}
