// Package check plays EVA against any MCP server, and reports on each thing that EVA requires.
package check

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"evamcp.dev/operator/internal/cli/eva"
)

// Status is the outcome of one item.
type Status string

// The outcomes.
const (
	Pass      Status = "pass"
	Fail      Status = "fail"
	NotTested Status = "not tested"
)

// Item is one line of the checklist.
type Item struct {
	// ID is a name for scripts, and Rules are the contract's.
	ID    string `json:"id"`
	Rules string `json:"rules"`
	Title string `json:"title"`
	Verdict
}

// Verdict is what was seen, and what to do about it.
type Verdict struct {
	Status   Status   `json:"status"`
	Evidence []string `json:"evidence"`
	Fix      string   `json:"fix,omitempty"`
}

// Options say what may be done to the server.
type Options struct {
	Server eva.Target
	// Tenant is the one to connect as. The default is the catalog's.
	Tenant string
	// Tool is the one business tool that may be called, with Arguments as eva.Tool.ParseArguments reads them.
	Tool      string
	Arguments []string
	// File is sent to the tool's upload form. The default is a line of text.
	File string
	// BusinessFields are arguments that only look like a tenant or a credential.
	BusinessFields []string
	Timeout        time.Duration
}

// run holds what earlier items learnt for later ones.
type run struct {
	Options
	// sessions stay open to the end, since a stdio server's links go with it.
	sessions []*eva.Session
	// source is the connection of EVA's source check, and chat that of a tenant.
	source, chat *eva.Session
	tools        eva.Tools
	hasTenants   bool
	catalog      []eva.Tenant
	arguments    eva.Arguments
	// result is the named tool's, once it has succeeded.
	result *eva.Result
}

type step struct {
	id, rules, title string
	test             func(*run, context.Context) Verdict
	// needs returns why the step cannot be tested, or "".
	needs func(*run) string
}

var steps = []step{
	{"connection", "C1", "EVA can connect and list the tools", (*run).connect, func(*run) string { return "" }},
	{"catalog-tool", "T4", "list_eva_tenants is declared, with no arguments", (*run).catalogTool, needsConnection},
	{"catalog-shape", "T4", "The catalog has an id and a name for each tenant", (*run).catalogShape, needsTenants},
	{"one-default", "T5", "Exactly one tenant is the default", (*run).oneDefault, needsCatalog},
	{"tenant-chat", "C2", "A chat can connect as a tenant", (*run).tenantChat, needsTenant},
	{"tool-names", "C3 S16", "The model sees business tools only, each under its own name", (*run).toolNames, needsConnection},
	{"business-arguments", "R1", "No argument asks for a tenant or a credential", (*run).businessArguments, needsConnection},
	{"no-file-arguments", "F1", "No argument carries a file's contents", (*run).noFileArguments, needsConnection},
	{"descriptions", "R2", "Every tool has a description", (*run).descriptions, needsConnection},
	{"no-injection", "R2", "No description reads like prompt injection", (*run).noInjection, needsConnection},
	{"tool-call", "C3", "The named tool works with no call before it", (*run).toolCall, needsTool},
	{"outside-tenant", "T2", "A tenant outside the allowed list is refused", (*run).outsideTenant, needsChat},
	{"download", "F2", "A downloadUrl can be fetched", (*run).download, needsResult},
	{"upload", "F3 F4", "An upload form is complete, and takes a file", (*run).upload, needsResult},
	{"public-base-url", "F6", "Links follow X-Public-Base-Url", (*run).publicBaseURL, needsResult},
}

// Run goes through the checklist.
func Run(ctx context.Context, options Options) []Item {
	r := &run{Options: options}
	defer r.close()
	items := make([]Item, len(steps))
	for i, s := range steps {
		items[i] = Item{s.id, s.rules, s.title, r.take(ctx, s)}
	}
	return items
}

func (r *run) take(ctx context.Context, s step) Verdict {
	if lack := s.needs(r); lack != "" {
		return notTested(lack, "")
	}
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	return s.test(r, ctx)
}

func (r *run) close() {
	var closing sync.WaitGroup
	for _, session := range r.sessions {
		closing.Go(session.Close)
	}
	closing.Wait()
}

func needsConnection(r *run) string { return unless(r.source != nil, "there is no connection", "") }
func needsTenants(r *run) string {
	return unless(r.hasTenants, "the server has no catalog", needsConnection(r))
}

func needsCatalog(r *run) string {
	return unless(r.catalog != nil, "the catalog could not be read", needsTenants(r))
}

func needsTenant(r *run) string {
	if r.source != nil && r.Tenant != "" {
		return ""
	}
	return needsCatalog(r)
}

func needsChat(r *run) string {
	return unless(r.chat != nil, "no tenant could connect", needsTenant(r))
}

func needsTool(r *run) string {
	if r.hasTenants && r.Tool != "" {
		return needsChat(r)
	}
	return unless(r.Tool != "", "no business tool is called unless --tool names one", needsConnection(r))
}

func needsResult(r *run) string {
	return unless(r.result != nil, "the named tool gave no result", needsTool(r))
}

// unless returns the earlier lack if there is one, and otherwise this one if it applies.
func unless(met bool, lack, earlier string) string {
	if met || earlier != "" {
		return earlier
	}
	return lack
}

func passf(format string, args ...any) Verdict {
	return Verdict{Status: Pass, Evidence: []string{fmt.Sprintf(format, args...)}}
}

func notTested(evidence, fix string) Verdict { return Verdict{NotTested, []string{evidence}, fix} }

// failure prefers the remedy for not reaching a server to the item's own.
func failure(err error, fix string) Verdict {
	if advice := eva.Advice(err); advice != "" {
		fix = advice
	}
	return Verdict{Fail, strings.Split(err.Error(), "\n"), fix}
}

// judge fails if there are faults.
func judge(faults []string, fix string, otherwise Verdict) Verdict {
	if len(faults) == 0 {
		return otherwise
	}
	return Verdict{Fail, faults, fix}
}

// open connects and lists the tools, as EVA does for each chat.
func (r *run) open(ctx context.Context, chat eva.Chat) (*eva.Session, eva.Tools, error) {
	session, err := r.Server.Connect(ctx, chat)
	if err != nil {
		return nil, nil, err
	}
	r.sessions = append(r.sessions, session)
	tools, err := session.Tools(ctx)
	if err != nil {
		return nil, nil, err
	}
	return session, tools, nil
}

func (r *run) connect(ctx context.Context) Verdict {
	var err error
	if r.source, r.tools, err = r.open(ctx, eva.Chat{}); err == nil {
		server := r.source.Server
		return passf("%s over %s, MCP %s; tools: %d", eva.Excerpt(server.ServerInfo.Name), r.Server.Transport, server.ProtocolVersion, len(r.tools))
	}
	if r.Tenant != "" && eva.Refused(err) {
		if r.source, r.tools, _ = r.open(ctx, eva.As(r.Tenant)); r.source != nil {
			return Verdict{Fail, []string{"it works only with a tenant; without one: " + err.Error()},
				"EVA knows no tenant when it first checks a source: allow the handshake, tools/list and list_eva_tenants without one"}
		}
	}
	if r.Server.Transport == eva.Stdio {
		return failure(err, "run the command by hand; it must answer MCP on stdin and stdout, also with no EVA_TENANT_ID")
	}
	return failure(err, "the handshake and tools/list must work with no tenant headers; give --tenant to test the rest")
}

// addTools adds the tools that only a tenant sees.
func (r *run) addTools(tools eva.Tools) {
	known := make(map[string]bool, len(r.tools))
	for _, tool := range r.tools {
		known[tool.Name] = true
	}
	r.tools = append(r.tools, slices.DeleteFunc(tools, func(tool eva.Tool) bool { return known[tool.Name] })...)
}
