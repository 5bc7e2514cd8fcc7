package cli_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"evamcp.dev/operator/internal/cli"
	"evamcp.dev/operator/runtime/app"
	"evamcp.dev/operator/test/servetest"
)

func TestMain(m *testing.M) {
	app.RunHelper()
	testscript.Main(m, map[string]func(){"evamcp": func() { os.Exit(cli.Main()) }})
}

// In a script, $EXAMPLES is the project's examples and $BACKEND a small REST API. Its own commands are:
//
//	exits N ARGS...      runs evamcp, which must end with that code
//	serve FILE FLAGS...  starts evamcp serve, and sets $URL, $ORIGIN and $EVAMCP_TOKEN; BACKEND in the file is replaced
//	reload FILE          replaces that server's file, and waits
func TestScripts(t *testing.T) { testscript.Run(t, scripts(t, "testdata/script")) }

func scripts(t *testing.T, dir string) testscript.Params {
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	backend := httptest.NewServer(restAPI())
	t.Cleanup(backend.Close)
	return testscript.Params{
		Dir: dir, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", examples)
			env.Setenv("BACKEND", backend.URL)
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Values[scriptKey{}] = &script{t: env.T().(testing.TB)}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "serve": serve, "reload": reload},
	}
}

type scriptKey struct{}

type script struct {
	t      testing.TB
	server *servetest.Server
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec("evamcp", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func manifestOf(ts *testscript.TestScript, file string) string {
	return strings.ReplaceAll(ts.ReadFile(file), "BACKEND", ts.Getenv("BACKEND"))
}

func serve(ts *testscript.TestScript, _ bool, args []string) {
	s := ts.Value(scriptKey{}).(*script)
	s.server = servetest.StartProgram(s.t, "evamcp", manifestOf(ts, args[0]), args[1:]...)
	ts.Setenv("URL", s.server.URL)
	ts.Setenv("ORIGIN", s.server.Origin)
	ts.Setenv("EVAMCP_TOKEN", s.server.Token)
	ts.Setenv("FIRST_CALL", s.server.FirstCall)
}

func reload(ts *testscript.TestScript, _ bool, args []string) {
	ts.Value(scriptKey{}).(*script).server.Reload(manifestOf(ts, args[0]))
}

func restAPI() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /export", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "выручка;1") })
	mux.HandleFunc("GET /cut", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "1000")
		fmt.Fprint(w, "a part")
	})
	mux.HandleFunc("POST /attach", func(w http.ResponseWriter, r *http.Request) {
		file, header, err := r.FormFile("file")
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		fmt.Fprintf(w, "got %s: ", header.Filename)
		_, _ = io.Copy(w, file)
	})
	return mux
}
