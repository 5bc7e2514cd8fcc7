package manifest_test

import (
	"slices"
	"strings"
	"testing"

	"evamcp.dev/operator/internal/manifest"
)

func TestLikelySlipsAreWarnedOfAndTheirNeighboursAreNot(t *testing.T) {
	const valid = serverHead + `spec:
  tenants: {default: main}
  image: registry.example.com/crm:1
  httpBackends:
    - name: erp
      baseUrl: ${tenant.values.url}
      headers: {X-Org: "${tenant.id}"}
  upstreams: [{name: crm, stdio: {command: [crm-server]}}]
  tools:
    - name: get_report
      description: Takes {period}, or $args.period.
      inputSchema:
        properties:
          period: {type: string, maxLength: 7, example: "2025", x-type: month}
          patern: {default: {requird: 1}}
        required: [period]
      http:
        backend: erp
        path: /reports/${args.period}
      result: {period: "${args.period}"}
---
` + mainYAML + `  values: [{name: url, value: "HTTPS://erp.example.com"}]
  denyTools: [get_report, get_repor*, of_an_upstream]
  servers: [{name: s, allowTools: [get_report]}, {name: elsewhere}]
`
	for _, c := range []struct{ name, right, wrong, want string }{
		{"none", "", "", ""},
		{"a misspelt keyword", "required:", "requird:", `19: warning: McpServer/s: spec.tools[0].inputSchema.requird: JSON Schema has no such keyword, so it has no effect; did you mean "required"?`},
		{"a misspelt keyword of a property", "maxLength", "max_length", "17: warning: McpServer/s: spec.tools[0].inputSchema.properties.period.max_length: JSON Schema has no"},
		{"a path as in an API's documentation", "/${args.period}", "/{period}", "22: warning: McpServer/s: spec.tools[0].http.path: {period} is sent as it is written; for an argument, write ${args.period}"},
		{"no dollar", "/${args.period}", "/{args.period}", "22: warning: McpServer/s: spec.tools[0].http.path: this is plain text; for the value, write ${args.period}"},
		{"no braces", `"${args.period}"`, "$args.period", "23: warning: McpServer/s: spec.tools[0].result.period: this is plain text"},
		{"double braces", "${tenant.id}", "{{ tenant.id }}", "10: warning: McpServer/s: spec.httpBackends[0].headers.X-Org: this is plain text; for the value, write ${tenant.id}"},
		{"a command line in one item", "crm-server", "python server.py", "11: warning: McpServer/s: spec.upstreams[0].stdio.command: all of this is taken for the program's name"},
		{"an address with no scheme", "HTTPS://", "", `31: warning: McpTenant/main: spec.values: the value "url" is used as an address`},
		{"a misspelt tool to deny", "[get_report,", "[get_reprot,", `32: warning: McpTenant/main: spec.denyTools[0]: no declared tool is named "get_reprot"; did you mean "get_report"?`},
		{"a misspelt tool to allow on one server", "[get_report]", "[getReport]", "33: warning: McpTenant/main: spec.servers[0].allowTools[0]: no declared tool"},
		{"a misspelt server", "{name: s, ", "{name: ss, ", `33: warning: McpTenant/main: spec.servers[0].name: no McpServer in these files has this name; did you mean "s"?`},
	} {
		t.Run(c.name, func(t *testing.T) {
			contents, _ := parse(strings.Replace(valid, c.right, c.wrong, 1))
			_, problems := manifest.NewSet([]manifest.Contents{contents}, "").Judge()
			want := slices.DeleteFunc([]string{c.want}, func(text string) bool { return text == "" })
			if !slices.EqualFunc(problems, want, func(p manifest.Problem, want string) bool { return strings.HasPrefix(p.String(), "f.yaml:"+want) }) {
				t.Errorf("got:\n%swant:\n%s", problems, c.want)
			}
		})
	}
}
