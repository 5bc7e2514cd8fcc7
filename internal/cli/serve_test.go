package cli_test

import (
	"strings"
	"testing"

	"evamcp.dev/operator/test/servetest"
)

func TestS15_ServeSaysWhyAnUpstreamsToolIsHidden(t *testing.T) {
	t.Parallel()
	const head = "apiVersion: evamcp.dev/v1alpha1\nkind: McpServer\nmetadata: {name: s}\nspec:\n  auth: {mode: None}\n" +
		"  tools: [{name: search, description: Searches., result: 1}]\n"
	upstream, server := servetest.StartProgram(t, "evamcp", head), servetest.StartProgram(t, "evamcp", head)
	server.Await("tool is hidden", func() { server.Write(head + "  upstreams: [{name: wiki, remote: {url: '" + upstream.URL + "'}}]\n") })
	if want := `"upstream":"wiki","tool":"search","reason":"a declared or built-in tool has the same name`; !strings.Contains(server.Logs(), want) {
		t.Errorf("the log lacks %s:\n%s", want, server.Logs())
	}
}
