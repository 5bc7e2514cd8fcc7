package source

import "context"

// Fixed is a source whose tools are the same for every caller.
type Fixed struct {
	tools  []*Tool
	byName map[string]*Tool
}

// NewFixed returns a source of tools, which must have different names.
func NewFixed(tools ...*Tool) *Fixed {
	f := &Fixed{tools: tools, byName: make(map[string]*Tool, len(tools))}
	for _, tool := range tools {
		f.byName[tool.Name] = tool
	}
	return f
}

// Tools implements Source.
func (f *Fixed) Tools(context.Context, *Caller) []*Tool { return f.tools }

// Tool implements Source.
func (f *Fixed) Tool(_ context.Context, _ *Caller, name string) (*Tool, error) {
	return f.byName[name], nil
}
