package upstream_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"evamcp.dev/operator/runtime/wire"
)

type sdkArguments struct {
	Text, Path, Region string
	Paths              []string
}

type sdkTool = func(context.Context, *mcp.CallToolRequest, sdkArguments) (string, error)

const openSchema = `{"type":"object"}`

var nameSchema = json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"}}}`)

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func addTool(server *mcp.Server, name, schema string, run sdkTool) {
	server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(schema)}, func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var args sdkArguments
		_ = json.Unmarshal(r.Params.Arguments, &args) // there may be none
		text, err := run(ctx, r, args)
		if err != nil {
			result := textResult(err.Error())
			result.IsError = true
			return result, nil
		}
		return textResult(text), nil
	})
}

// newSDKServer returns a well-behaved server that uses every part of the protocol.
func newSDKServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "sdk", Version: "1"}, &mcp.ServerOptions{
		Instructions: "Инструкция.", PageSize: 3,
		SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
		CompletionHandler: func(_ context.Context, r *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
			return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: []string{r.Params.Argument.Value + "-completed"}}}, nil
		},
	})
	addProtocolTools(server)
	addQuestionTools(server)
	addFileTools(server)
	server.AddPrompt(&mcp.Prompt{Name: "greeting"}, func(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return &mcp.GetPromptResult{Description: "Привет", Messages: []*mcp.PromptMessage{}}, nil
	})
	read := func(_ context.Context, r *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: r.Params.URI, Text: "text of " + r.Params.URI}}}, nil
	}
	server.AddResource(&mcp.Resource{Name: "notes", URI: "crm://notes"}, read)
	server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "client", URITemplate: "crm://clients/{id}"}, read)
	return server
}

func describeSelf(r *mcp.CallToolRequest) string {
	who := identity{PID: os.Getpid(), Tenant: os.Getenv(wire.EnvTenant), Tenants: os.Getenv(wire.EnvTenants), Token: os.Getenv("TOKEN")}
	who.Dir, _ = os.Getwd()
	if r != nil {
		who.Session = fmt.Sprintf("%p", r.Session)
		if r.Extra != nil && r.Extra.Header != nil {
			header := r.Extra.Header
			who.Tenant, who.Tenants = header.Get(wire.HeaderTenant), header.Get(wire.HeaderTenants)
			who.Token = strings.TrimPrefix(header.Get("Authorization"), "Bearer ")
		}
	}
	encoded, _ := json.Marshal(who)
	return string(encoded)
}

func addProtocolTools(server *mcp.Server) {
	var waiting atomic.Int32
	for name, run := range map[string]sdkTool{
		"progress": func(ctx context.Context, r *mcp.CallToolRequest, args sdkArguments) (string, error) {
			return args.Text, r.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Message: args.Text})
		},
		"wait": func(ctx context.Context, _ *mcp.CallToolRequest, _ sdkArguments) (string, error) {
			waiting.Add(1)
			defer waiting.Add(-1)
			<-ctx.Done()
			return "", ctx.Err()
		},
		"touch": func(ctx context.Context, _ *mcp.CallToolRequest, args sdkArguments) (string, error) {
			return "touched", server.ResourceUpdated(ctx, &mcp.ResourceUpdatedNotificationParams{URI: args.Text})
		},
	} {
		addTool(server, name, openSchema, run)
	}
	for name, tell := range map[string]func(*mcp.CallToolRequest) string{
		"whoami":   describeSelf,
		"revision": (*mcp.CallToolRequest).ProtocolVersion,
		"meta":     func(r *mcp.CallToolRequest) string { return fmt.Sprint(r.Params.Meta) },
		"waiting":  func(*mcp.CallToolRequest) string { return fmt.Sprint(waiting.Load()) },
		"grow": func(*mcp.CallToolRequest) string {
			addTool(server, "fresh", openSchema, func(context.Context, *mcp.CallToolRequest, sdkArguments) (string, error) { return "new", nil })
			return "grown"
		},
	} {
		addTool(server, name, openSchema, func(_ context.Context, r *mcp.CallToolRequest, _ sdkArguments) (string, error) { return tell(r), nil })
	}
	addTool(server, "regional", `{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`,
		func(_ context.Context, _ *mcp.CallToolRequest, args sdkArguments) (string, error) {
			return args.Region, nil
		})
}

func addQuestionTools(server *mcp.Server) {
	addTool(server, "elicit", openSchema, func(ctx context.Context, r *mcp.CallToolRequest, args sdkArguments) (answers string, _ error) {
		for question := range strings.FieldsSeq(args.Text) {
			answer, err := r.Session.Elicit(ctx, &mcp.ElicitParams{Message: question, RequestedSchema: nameSchema})
			if err != nil {
				return "", err
			}
			answers += fmt.Sprint(answer.Content["name"], ";")
		}
		return answers, nil
	})
	server.AddTool(&mcp.Tool{Name: "come_back", InputSchema: json.RawMessage(openSchema)}, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if answer, ok := r.Params.InputResponses["who"].(*mcp.ElicitResult); ok {
			return textResult(fmt.Sprint(r.Params.RequestState, " ", answer.Content["name"])), nil
		}
		return &mcp.CallToolResult{RequestState: "state", InputRequests: mcp.InputRequestMap{"who": &mcp.ElicitParams{Message: "who", RequestedSchema: nameSchema}}}, nil
	})
}

func addFileTools(server *mcp.Server) {
	addTool(server, "read", `{"type":"object","properties":{"path":{"type":"string"},"paths":{"type":"array","items":{"type":"string"}}}}`,
		func(_ context.Context, _ *mcp.CallToolRequest, args sdkArguments) (text string, _ error) {
			if args.Path != "" {
				args.Paths = append(args.Paths, args.Path)
			}
			for _, path := range args.Paths {
				contents, err := os.ReadFile(path)
				if err != nil {
					return "", err
				}
				text += filepath.Base(path) + "=" + string(contents) + ";"
			}
			return text, nil
		})
	addTool(server, "write", openSchema, func(_ context.Context, _ *mcp.CallToolRequest, args sdkArguments) (string, error) {
		return "written", os.WriteFile("отчёт.txt", []byte(args.Text), 0o600)
	})
	addTool(server, "link", openSchema, func(_ context.Context, _ *mcp.CallToolRequest, args sdkArguments) (string, error) {
		return "linked", os.Symlink(args.Text, "link.txt")
	})
}
