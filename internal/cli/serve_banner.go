package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"evamcp.dev/operator/internal/cli/eva"
	"evamcp.dev/operator/internal/cli/local"
	"evamcp.dev/operator/runtime/app"
	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/wire"
)

// banner is what serve prints once it answers.
type banner struct {
	Server    string `json:"server"`
	URL       string `json:"url"`
	SSEURL    string `json:"sseUrl"`
	AdminURL  string `json:"adminUrl,omitempty"`
	TokenFile string `json:"tokenFile,omitempty"`
	DataDir   string `json:"dataDir"`
	FirstCall string `json:"firstCall"`
}

func (s *server) announce(update local.Update, listeners app.Listeners, store *local.Store) error {
	settings, origin := &update.Snapshot.Server, originOf(listeners.MCP)
	if s.stdio {
		s.log.Info("serving on stdio", "server", settings.Name, "links", origin, "dataDir", store.Dir)
		return nil
	}
	b := banner{Server: settings.Name, URL: origin + layout.MCPPath, SSEURL: origin + layout.SSEPath, TokenFile: update.TokenFile, DataDir: store.Dir}
	b.FirstCall = shellLine(slices.Concat([]string{programName(), "call", b.URL}, firstCall(update.Snapshot), tokenFlags(update)))
	if listeners.Admin != nil {
		b.AdminURL = originOf(listeners.Admin)
	}
	if wantsJSON(s.cmd) {
		return printJSON(s.cmd, b)
	}
	title := b.Server
	if settings.DefaultTenant != "" {
		title += ", with " + count(len(update.Snapshot.Tenants), "tenant")
	}
	return printText(s.cmd, fmt.Sprintf("Serving McpServer %s.\n\n%s\nMake a first call from another terminal:\n\n  %s\n\n",
		title, table([][2]string{
			{string(eva.StreamableHTTP), b.URL}, {string(eva.SSE), b.SSEURL}, {"Admin", b.AdminURL}, {"Token", tokenPlace(update)}, {"Data", b.DataDir},
		}), b.FirstCall))
}

// table leaves out the rows that have no value.
func table(rows [][2]string) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		if row[1] != "" {
			fmt.Fprintf(columns, "  %s\t%s\n", row[0], row[1])
		}
	}
	_ = columns.Flush() // a builder takes every write
	return text.String()
}

func tokenPlace(update local.Update) string {
	switch {
	case update.Snapshot.Server.Auth.Disabled:
		return "none is needed: whoever reaches the address may act as any tenant"
	case update.TokenSecret != "":
		return "in the Secret " + update.TokenSecret
	case update.TokenFile != "":
		return "in " + update.TokenFile
	}
	return "there is none, so every request is refused"
}

func tokenFlags(update local.Update) []string {
	if update.TokenFile == "" {
		return nil
	}
	return append([]string{"--token-file", update.TokenFile}, tokenHeaderFlag(update.Snapshot.Server.Auth.Header)...)
}

func tokenHeaderFlag(header string) []string {
	if strings.EqualFold(header, "Authorization") {
		return nil
	}
	return []string{"--token-header", header}
}

// firstCall picks a tool that only computes its result, so that pasting the command does nothing to a backend.
func firstCall(s *snapshot.Snapshot) (words []string) {
	hasDefault := slices.ContainsFunc(s.Tenants, func(t snapshot.Tenant) bool { return t.ID == s.Server.DefaultTenant })
	if s.Server.DefaultTenant != "" && !hasDefault {
		return nil
	}
	if hasDefault {
		words = []string{wire.CatalogTool}
	}
	for _, tool := range s.Program.Tools {
		if arguments, ok := sampleArguments(tool.InputSchema); ok && tool.HTTP == nil && tool.Command == nil && tool.Job == nil && tool.FileInputs == nil {
			words = append([]string{tool.Name}, arguments...)
			break
		}
	}
	if hasDefault {
		words = append(words, "--tenant", s.Server.DefaultTenant)
	}
	return words
}

// sampleArguments fills in the required arguments, if their schemas leave no doubt that the values will pass.
func sampleArguments(inputSchema json.RawMessage) (words []string, ok bool) {
	var schema struct {
		Required   []string
		Properties map[string]map[string]json.RawMessage
	}
	if inputSchema != nil && json.Unmarshal(inputSchema, &schema) != nil {
		return nil, false
	}
	samples := map[string]string{`"string"`: "example", `"integer"`: "1", `"number"`: "1", `"boolean"`: "true"}
	for _, name := range schema.Required {
		property := schema.Properties[name]
		delete(property, "description")
		delete(property, "title")
		sample := samples[string(property["type"])]
		if sample == "" || len(property) > 1 {
			return nil, false
		}
		words = append(words, name+"="+sample)
	}
	return words, true
}

// programName is this program as another terminal, in another folder, finds it.
func programName() string {
	name := os.Args[0]
	if filepath.Base(name) == name {
		return name
	}
	path, _ := filepath.Abs(name)
	return cmp.Or(path, name)
}

func shellLine(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if strings.ContainsFunc(word, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./:="+string(filepath.Separator), r)
		}) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
