// Package servetest runs the real evamcp serve for tests.
package servetest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience is generous, for a loaded machine.
const patience = 2 * time.Minute

// binary is kept in the checkout's bin, where go build does nothing if it is up to date.
var binary = sync.OnceValues(func() (string, error) {
	if built := os.Getenv("EVAMCP"); built != "" {
		return built, nil
	}
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("find the module: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(module)))
	path := filepath.Join(root, "bin", "evamcp")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", path, "./cmd/evamcp")
	build.Dir = root
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build evamcp: %w\n%s", err, output)
	}
	return path, nil
})

// Binary returns the path of evamcp: $EVAMCP, or else one built from the checkout.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := binary()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Server is a running evamcp serve.
type Server struct {
	// URL ends in /mcp, and Origin is its scheme, host and port.
	URL, Origin, AdminURL string
	// Token is a valid one at the start, if the server has any.
	Token string
	// FirstCall is the command that serve printed.
	FirstCall string
	// File is the manifest.
	File, DataDir string

	t       testing.TB
	program string
	flags   []string
	cmd     *exec.Cmd
	exited  chan struct{}
	logFile string
}

// Start serves a manifest on a free port until the test ends.
func Start(t testing.TB, manifest string, flags ...string) *Server {
	t.Helper()
	return StartProgram(t, Binary(t), manifest, flags...)
}

// StartProgram is Start with an evamcp that is built already.
func StartProgram(t testing.TB, program, manifest string, flags ...string) *Server {
	t.Helper()
	s := &Server{
		File: filepath.Join(t.TempDir(), "server.yaml"), DataDir: t.TempDir(), logFile: filepath.Join(t.TempDir(), "log"),
		t: t, program: program, flags: flags,
	}
	s.Write(manifest)
	t.Cleanup(func() {
		s.Stop()
		if t.Failed() {
			logs := s.Logs()
			t.Logf("evamcp serve wrote:\n%s", logs[max(0, len(logs)-16<<10):])
		}
	})
	s.start("127.0.0.1:0")
	return s
}

func (s *Server) start(address string) {
	s.t.Helper()
	logs, err := os.OpenFile(s.logFile, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	s.check(err)
	defer func() { s.check(logs.Close()) }()
	cmd := exec.Command(s.program, append([]string{
		"serve", "-f", s.File, "--data-dir", s.DataDir, "--listen", address, "--admin-listen", "127.0.0.1:0", "--output", "json",
	}, s.flags...)...)
	cmd.Stderr = logs
	stdout, err := cmd.StdoutPipe()
	s.check(err)
	s.check(cmd.Start())
	limit := time.AfterFunc(patience, func() { _ = cmd.Process.Kill() })
	var started struct{ URL, AdminURL, TokenFile, FirstCall string }
	err = json.NewDecoder(bufio.NewReader(stdout)).Decode(&started)
	limit.Stop()
	exited := make(chan struct{})
	s.cmd, s.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // a test that cares reads ExitCode
		close(exited)
	}()
	s.check(err)
	s.URL, s.Origin, s.AdminURL = started.URL, strings.TrimSuffix(started.URL, "/mcp"), started.AdminURL
	s.FirstCall = started.FirstCall
	if started.TokenFile != "" {
		token, err := os.ReadFile(started.TokenFile)
		s.check(err)
		s.Token = strings.Fields(string(token))[0]
	}
}

func (s *Server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("evamcp serve: %v", err)
	}
}

// PID returns the process id.
func (s *Server) PID() int { return s.cmd.Process.Pid }

// Logs returns all that serve has logged, audit lines included, as JSON lines.
func (s *Server) Logs() string {
	s.t.Helper()
	logs, err := os.ReadFile(s.logFile)
	s.check(err)
	return string(logs)
}

// Write replaces the manifest in one step, and does not wait.
func (s *Server) Write(manifest string) {
	s.t.Helper()
	s.check(os.WriteFile(s.File+".new", []byte(manifest), 0o600))
	s.check(os.Rename(s.File+".new", s.File))
}

// Reload replaces the manifest, and waits until whatever is good in it is in service.
func (s *Server) Reload(manifest string) {
	s.t.Helper()
	s.Await(`"msg":"reloaded`, func() { s.Write(manifest) })
}

// Await runs cause, and waits until serve logs text after that.
func (s *Server) Await(text string, cause func()) {
	s.t.Helper()
	before := len(s.Logs())
	cause()
	for deadline := time.Now().Add(patience); !strings.Contains(s.Logs()[before:], text); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("evamcp serve did not log %q", text)
		}
	}
}

// Stop ends the server with SIGTERM, and waits.
func (s *Server) Stop() { s.end(syscall.SIGTERM) }

// Kill ends the server with SIGKILL, and waits.
func (s *Server) Kill() { s.end(syscall.SIGKILL) }

func (s *Server) end(signal os.Signal) {
	if s.cmd == nil {
		return
	}
	_ = s.cmd.Process.Signal(signal) // it may have ended already
	select {
	case <-s.exited:
	case <-time.After(patience):
		s.t.Error("evamcp serve did not stop")
		_ = s.cmd.Process.Kill()
		<-s.exited
	}
}

// ExitCode returns how the server ended, after Stop or Kill.
func (s *Server) ExitCode() int { return s.cmd.ProcessState.ExitCode() }

// Restart stops the server if it runs, and starts it on the same address and data directory.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	s.start(strings.TrimPrefix(s.Origin, "http://"))
}
