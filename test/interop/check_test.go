//go:build interop

package interop

import (
	"os/exec"
	"testing"

	"evamcp.dev/operator/test/servetest"
)

func TestCheckPassesTheExistingServersExample(t *testing.T) {
	t.Parallel()
	evamcp := servetest.Binary(t)
	check := exec.CommandContext(t.Context(), evamcp, "check", "--timeout", "2m", "--tool", "demo_echo", "--arg", "message=привет",
		"--", evamcp, "serve", "--stdio", "-f", ".", "--server", "workplace", "--data-dir", t.TempDir())
	check.Dir = existingServers
	output, err := check.CombinedOutput()
	if err != nil {
		t.Errorf("%v\n%s", err, output)
	}
	wantParts(t, string(output), "12 passed, 0 failed")
}
