package tool_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"evamcp.dev/operator/runtime/app"
	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/link"
)

const commandTools = `
files: {maxSize: 1Ki}
tools:
  - name: shell
    description: d
    inputSchema: {properties: {script: {type: string}}}
    command:
      run: [sh, -c, "${args.script}"]
      env: [{name: KEY, value: "${tenant.values.secretToken}"}]
  - name: streams
    description: d
    inputSchema: {properties: {text: {type: string}}}
    command:
      run: [sh, -c, 'printf "%s|%s|" "$0" "$${TEXT-unset}"; cat', "${tenant.id}"]
      env: [{name: TEXT, value: "${args.text}"}]
      stdin: ${args.text}
    result: "${response.exitCode}:${response.stdout}"
  - name: join
    description: d
    fileInputs: [first, second]
    command:
      run: [sh, -c, 'cat "$0" "$1" > out/joined.txt; basename "$0"', "${files.first.path}", "${files.second.path}"]
  - {name: slow, description: d, timeout: 100ms, command: {run: [sleep, "1000"]}}
  - {name: absent, description: d, command: {run: [no-such-program]}}
  - {name: exposed, description: d, command: {run: [echo, "${tenant.values.secretToken}"]}}
`

type commandResult struct {
	Output string
	Files  []link.Download
}

func script(text string) string { return fmt.Sprintf(`{"script":%q}`, text) }

func TestCommandsRunWithinTheCall(t *testing.T) {
	server := serveREST(t, commandTools, nil)
	expectOutcomes(t, server.Connect("main"), []outcome{
		{"the default result has the output", "shell", script("echo привет"), `{"output":"привет\n","files":[]}`},
		{"a Secret reaches env", "shell", script(`test "$KEY" = key/main`), `{"output":"","files":[]}`},
		{"text stays text in env and stdin", "streams", `{"text":"$(id) 'я'"}`, `0:main|$(id) 'я'|$(id) 'я'`},
		{"an absent argument sets nothing", "streams", `{}`, `0:main|unset|`},
		{"output in windows-1251 is not passed off as text", "shell", script(`printf '\344\340'`), "error: is not UTF-8 text"},
		{"a failure has the end of stderr, masked", "shell", script(`echo "bad $KEY" >&2; exit 4`), "error: exited with code 4: bad [secret]"},
		{"the timeout ends it", "slow", "", "error: timeout of 100ms"},
		{"a flood ends it", "shell", script("exec yes"), "error: more than the limit of 16 MiB"},
		{"a missing program is named", "absent", "", `error: "no-such-program" is not in PATH`},
		{"a Secret may not go in run", "exposed", "", "error: comes from a Secret"},
		{"a file above maxSize fails the call", "shell", script("echo > out/a; head -c 2000 /dev/zero > out/b"), "error: files.maxSize"},
		{"the file store is closed", "shell", script("ls " + server.Options.FilesDir), "error: Permission denied"},
		{"links and FIFOs are no results", "shell", script("ln -s /etc/passwd out/link; mkfifo out/fifo"), `{"output":"","files":[]}`},
	})
	if left, _ := filepath.Glob(server.Options.WorkDir + "/*/*"); len(left) > 0 {
		t.Errorf("the runs left %v", left)
	}
}

func TestACommandsFilesAreKeptWhateverItPrints(t *testing.T) {
	result := serveREST(t, commandTools, nil).Connect("main").Call("shell", script(`printf 'a\377'; echo >out/a.txt`))
	if !strings.Contains(result, `"fileName":"a.txt"`) {
		t.Errorf("the file is not in %s", result)
	}
}

func TestF2_ACommandReadsAndLeavesFiles(t *testing.T) {
	chat := serveREST(t, commandTools, nil).Connect("main")
	send := func(contents string) string {
		upload := decoded[link.Upload](t, chat.Call("create_upload", `{"fileName":"../../-rf отчёт;.txt"}`))
		if reply := apptest.Do(t, http.MethodPut, upload.URL, nil, contents); reply.Status != http.StatusOK {
			t.Fatal(reply)
		}
		return upload.FileID
	}
	result := decoded[commandResult](t, chat.Call("join", fmt.Sprintf(`{"first":%q,"second":%q}`, send("раз "), send("два"))))
	if result.Output != "_rf отчёт;.txt\n" || len(result.Files) != 1 || result.Files[0].FileName != "joined.txt" {
		t.Fatalf("got %+v", result)
	}
	if reply := apptest.Do(t, http.MethodGet, result.Files[0].URL, nil, ""); reply.Body != "раз два" {
		t.Errorf("downloaded %+v", reply)
	}
}

func TestS9_ACommandEndsWithItsCallOrItsTenant(t *testing.T) {
	for _, cause := range []string{"cancellation", "suspension"} {
		t.Run(cause, func(t *testing.T) {
			server := serveREST(t, commandTools, nil)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			chat, ended := server.Connect("demo"), make(chan struct{})
			go func() {
				defer close(ended)
				_, _ = chat.CallTool(ctx, &mcp.CallToolParams{Name: "shell", Arguments: map[string]string{"script": "touch started; exec sleep 1000"}})
			}()
			running := func() bool {
				found, _ := filepath.Glob(server.Options.WorkDir + "/*/*/work/started")
				return len(found) > 0
			}
			apptest.Eventually(t, "the program runs", running)
			if cause == "cancellation" {
				cancel()
			} else {
				server.Load(apptest.Snapshot(restProgram(t, commandTools), restTenant("main", "")))
			}
			apptest.Eventually(t, "the program is gone", func() bool { return !running() })
			<-ended
		})
	}
}

func TestTheSandboxIsOffOnlyWhenAsked(t *testing.T) {
	secret := filepath.Join(t.TempDir(), "secrets.yaml")
	if err := os.WriteFile(secret, []byte("private"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		spec            string
		flag, wantsRead bool
	}{
		"by default":    {},
		"by the spec":   {spec: "sandbox: {mode: Disabled}", wantsRead: true},
		"by serve flag": {flag: true, wantsRead: true},
	} {
		server := apptest.Start(t, apptest.Snapshot(restProgram(t, commandTools+test.spec), restTenant("main", "")), func(o *app.Options) {
			o.Hidden, o.NoSandbox = []string{secret}, test.flag
		})
		if text, _ := server.Connect("main").Try("shell", script("cat "+secret)); strings.Contains(text, "private") != test.wantsRead {
			t.Errorf("%s: %s", name, text)
		}
	}
}
