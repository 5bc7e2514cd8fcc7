//go:build interop

package check_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"evamcp.dev/operator/internal/cli/check"
	"evamcp.dev/operator/internal/cli/eva"
)

func startFastMCP(t *testing.T, transport string) (origin string) {
	cmd := exec.CommandContext(t.Context(), "python", "testdata/server.py", transport)
	cmd.Stderr = os.Stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	if _, err := fmt.Fscan(stdout, &origin); err != nil {
		t.Fatal(err)
	}
	return origin
}

func TestACorrectFastMCPServerRaisesNoAlarm(t *testing.T) {
	t.Setenv("FASTMCP_CHECK_FOR_UPDATES", "off")
	for _, transport := range []eva.Transport{eva.StreamableHTTP, eva.SSE, eva.Stdio} {
		t.Run(string(transport), func(t *testing.T) {
			options := check.Options{Tool: "convert", Timeout: time.Minute}
			options.Server = eva.Target{Transport: transport, HTTP: &http.Client{Transport: http.DefaultTransport}}
			var notTested string
			switch transport {
			case eva.StreamableHTTP:
				options.Server.URL = startFastMCP(t, "http") + "/mcp"
			case eva.SSE:
				options.Server.URL = startFastMCP(t, "sse") + "/sse"
			case eva.Stdio:
				options.Server.Command, options.Tool, options.Arguments = []string{"python", "testdata/server.py"}, "get_report", []string{"period=2025"}
				notTested = "download upload public-base-url"
			}
			items := check.Run(t.Context(), options)
			if with(items, check.Fail) != nil || strings.Join(with(items, check.NotTested), " ") != notTested {
				t.Errorf("%+v", items)
			}
		})
	}
}
