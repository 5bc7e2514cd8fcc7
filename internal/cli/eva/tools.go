package eva

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
)

// Tool is one entry of a server's list.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`
	// JSON is the whole entry.
	JSON json.RawMessage `json:"-"`
}

// Tools is a server's list.
type Tools []Tool

// Find returns the tool with this name.
func (ts Tools) Find(name string) (Tool, bool) {
	if i := slices.IndexFunc(ts, func(t Tool) bool { return t.Name == name }); i >= 0 {
		return ts[i], true
	}
	return Tool{}, false
}

// Names returns the name of each tool.
func (ts Tools) Names() []string {
	names := make([]string, len(ts))
	for i, tool := range ts {
		names[i] = tool.Name
	}
	return names
}

// Tools reads every page of the list.
func (s *Session) Tools(ctx context.Context) (Tools, error) {
	const maxPages = 10_000
	var tools Tools
	var next params
	for range maxPages {
		reply, err := s.request(ctx, mcp.MethodToolsList, next)
		if err != nil {
			return nil, err
		}
		var page struct {
			Tools      []json.RawMessage `json:"tools"`
			NextCursor string            `json:"nextCursor"`
		}
		err = json.Unmarshal(reply, &page)
		for _, entry := range page.Tools {
			tool := Tool{JSON: entry}
			err = errors.Join(err, json.Unmarshal(entry, &tool))
			tools = append(tools, tool)
		}
		if err != nil {
			return nil, fmt.Errorf("the tool list is malformed: %w", err)
		}
		if next.Cursor = page.NextCursor; next.Cursor == "" {
			s.listed = tools
			return tools, nil
		}
	}
	return nil, fmt.Errorf("the tool list does not end after %d pages; the server must leave nextCursor out of the last", maxPages)
}

// Result is what a tool returned.
type Result struct {
	Content []struct {
		Type string `json:"type"`
		Text string `json:"text"`
	} `json:"content"`
	Structured json.RawMessage `json:"structuredContent"`
	IsError    bool            `json:"isError"`
	Type       string          `json:"resultType"`
	// JSON is the whole result.
	JSON json.RawMessage `json:"-"`
}

// Call runs a tool. A result with isError comes with a ToolError.
func (s *Session) Call(ctx context.Context, tool string, arguments Arguments) (Result, error) {
	if arguments == nil {
		arguments = Arguments{}
	}
	call := params{Name: tool, Arguments: arguments}
	call.Meta.ProgressToken = tool
	reply, err := s.request(ctx, mcp.MethodToolsCall, call)
	if err != nil {
		return Result{}, err
	}
	result := Result{JSON: reply}
	if err := json.Unmarshal(reply, &result); err != nil {
		return Result{}, fmt.Errorf("the result of %s is malformed: %w", tool, err)
	}
	if result.Type == "input_required" {
		return result, &ToolError{"it asks the client a question, which evamcp cannot answer"}
	}
	if result.IsError {
		return result, &ToolError{result.Text()}
	}
	return result, nil
}

// Text returns the text blocks, with a note in place of each other block.
func (r Result) Text() string {
	var blocks []string
	for _, block := range r.Content {
		if block.Type != "text" {
			block.Text = "[" + block.Type + " content]"
		}
		blocks = append(blocks, block.Text)
	}
	return strings.Join(blocks, "\n")
}

// Payloads returns each JSON value of the result: structuredContent, and then the text blocks that hold JSON.
func (r Result) Payloads() []json.RawMessage {
	var payloads []json.RawMessage
	if len(r.Structured) > 0 && string(r.Structured) != "null" {
		payloads = append(payloads, unwrap(r.Structured))
	}
	for _, block := range r.Content {
		if text := strings.TrimSpace(block.Text); (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) && json.Valid([]byte(text)) {
			payloads = append(payloads, json.RawMessage(text))
		}
	}
	return payloads
}

// unwrap undoes FastMCP's {"result": "…"} around a tool that returns its JSON as a string.
func unwrap(structured json.RawMessage) json.RawMessage {
	var wrapper map[string]string
	if json.Unmarshal(structured, &wrapper) == nil && len(wrapper) == 1 && json.Valid([]byte(wrapper["result"])) {
		return json.RawMessage(wrapper["result"])
	}
	return structured
}
