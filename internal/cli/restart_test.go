package cli_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"evamcp.dev/operator/test/servetest"
)

func TestF7_CallFollowsAJobThroughARestartOfTheServer(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	gate := filepath.Join(dir, "gate")
	server := servetest.StartProgram(t, "evamcp",
		toolWith(`job: {retries: 2, run: [sh, -c, 'until [ -e "$0" ]; do sleep 0.1; done; echo done >out/result.txt', "`+gate+`"]}`))
	call := exec.CommandContext(t.Context(), "evamcp", "call", server.URL, "t", "--token", server.Token, "--save-dir", dir)
	stderr, err := call.StderrPipe()
	if err == nil {
		err = call.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(stderr)
	await := func(text string) {
		for lines.Scan() {
			if t.Log(lines.Text()); strings.Contains(lines.Text(), text) {
				return
			}
		}
		t.Fatalf("call ended before it said %q", text)
	}

	await("Job running")
	server.Stop()
	await("trying again")
	if err := os.WriteFile(gate, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	server.Restart()
	await("Saved")
	_, _ = io.Copy(io.Discard, stderr)
	if saved, _ := os.ReadFile(filepath.Join(dir, "result.txt")); call.Wait() != nil || string(saved) != "done\n" {
		t.Errorf("call ended with %v, and saved %q", call.ProcessState, saved)
	}
}
