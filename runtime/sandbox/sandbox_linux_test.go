package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"evamcp.dev/operator/runtime/layout"
)

func newSandbox(t testing.TB, hidden ...string) *Sandbox {
	s := New(Options{WorkDir: filepath.Join(t.TempDir(), "work"), Hidden: hidden, Env: LocalEnv()})
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func shell(t testing.TB, s *Sandbox, script string, env ...string) Spec {
	dir, err := s.NewDir()
	must(t, err)
	t.Cleanup(func() { must(t, dir.Remove()) })
	return Spec{Args: []string{"sh", "-c", script}, Env: env, Dir: dir}
}

func run(t testing.TB, s *Sandbox, spec Spec) (string, error) {
	var out strings.Builder
	err := s.Run(t.Context(), spec, "", &out)
	return strings.TrimSpace(out.String()), err
}

// start returns once the child has printed a line.
func start(t *testing.T, s *Sandbox, spec Spec) (p *Process, line string) {
	p, err := s.Start(spec)
	must(t, err)
	t.Cleanup(func() { p.Stop(0) })
	_, err = fmt.Fscanln(p.Stdout, &line)
	must(t, err)
	return p, line
}

func writeFile(t *testing.T, elements ...string) string {
	path := filepath.Join(elements...)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte("private\n"), 0o600))
	return path
}

func TestOneTenantsProcessCannotReachWhatIsNotItsOwn(t *testing.T) {
	base := t.TempDir()
	snapshot, keys := writeFile(t, base, "snapshot", layout.SnapshotKey), writeFile(t, base, "keys.json")
	stored, mounted := writeFile(t, base, "files", "a", "report"), writeFile(t, base, "mounted", "token")
	public := writeFile(t, base, "public", "readme")
	must(t, os.Symlink(filepath.Dir(snapshot), filepath.Join(base, "alias")))
	s := newSandbox(t, filepath.Join(base, "alias"), keys, filepath.Dir(mounted))
	s.options.Closed = []string{filepath.Join(base, "files")}
	otherSpec := shell(t, s, "echo private > note; echo ready; read line", "TOKEN=private")
	other, _ := start(t, s, otherSpec)

	for name, script := range map[string]string{
		"read the snapshot":             "cat " + snapshot,
		"read the snapshot by a link":   "ln -s " + snapshot + " link && cat link",
		"hard-link the keys":            "ln " + keys + " link && cat link",
		"read the keys":                 "cat " + keys,
		"read a stored file":            "cat " + stored,
		"list the file store":           "ls " + filepath.Join(base, "files"),
		"read a mounted Secret":         "cat " + mounted,
		"read another tenant's file":    "cat " + otherSpec.Dir.Path("note"),
		"list the other directories":    "ls $HOME/../..",
		"write in another's directory":  "echo > " + otherSpec.Dir.Path("planted"),
		"read another's environment":    fmt.Sprintf("cat /proc/%d/environ", other.PID()),
		"read another's command line":   fmt.Sprintf("cat /proc/%d/cmdline", other.PID()),
		"reach another's directory":     fmt.Sprintf("cat /proc/%d/cwd/note", other.PID()),
		"read the runtime's variables":  "cat /proc/$PPID/environ",
		"read through the runtime root": "cat /proc/$PPID/root" + keys,
		"list the processes":            "ls /proc",
		"change a public file":          "echo >> " + public,
	} {
		t.Run(name, func(t *testing.T) {
			if out, err := run(t, s, shell(t, s, script)); err == nil || strings.Contains(out, "private") {
				t.Errorf("in the sandbox: output %q, error %v", out, err)
			}
			control := shell(t, s, script)
			control.Unconfined = true
			if _, err := run(t, s, control); err != nil {
				t.Errorf("it fails without the sandbox too: %v", err)
			}
		})
	}
}

func TestAChildCannotSignalOrLimitAnother(t *testing.T) {
	s := newSandbox(t)
	other, _ := start(t, s, shell(t, s, "echo ready; read line"))
	scripts := []string{fmt.Sprintf("prlimit --pid %d --nofile=64", other.PID())}
	if landlockABI() >= scopeABI {
		scripts = append(scripts, fmt.Sprintf("kill -0 %d", other.PID()))
	}
	for _, script := range scripts {
		if _, err := run(t, s, shell(t, s, script)); err == nil || !strings.Contains(err.Error(), "not permitted") {
			t.Errorf("%s: %v", script, err)
		}
	}
}

func TestAChildCanDoOrdinaryWork(t *testing.T) {
	project := t.TempDir()
	script := writeFile(t, project, "server.py")
	s := newSandbox(t, writeFile(t, project, "server.yaml"), filepath.Join(project, "server.yaml~"), filepath.Dir(writeFile(t, project, "secrets", "key")))
	for name, script := range map[string]string{
		"write in its directories":         `echo > a && echo > "$HOME/b" && mktemp`,
		"move between them":                `mkdir d && echo > d/a && ln d/a "$TMPDIR/a" && mv d "$HOME"`,
		"run what it wrote":                `printf '#!/bin/sh\n' > p && chmod +x p && ./p`,
		"use devices and standard streams": `head -c1 /dev/urandom > /dev/null && echo > /dev/stderr`,
		"read its own /proc entry":         `exec cat /proc/self/maps /proc/cpuinfo /proc/meminfo`,
		"set its own limits":               `ulimit -n 100`,
		"signal its own child":             `sleep 100 & kill $!`,
		"list and read beside a manifest":  "ls " + project + " && cat " + script,
	} {
		if _, err := run(t, s, shell(t, s, script)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAChildDoesNotInheritTheRuntimesLateTimers(t *testing.T) {
	runtime.LockOSThread() // for good, so that the thread ends with the test
	must(t, unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(time.Millisecond), 0, 0, 0))
	s := newSandbox(t)
	if got, err := run(t, s, shell(t, s, "exec cat /proc/self/timerslack_ns")); err != nil || strings.TrimSpace(got) != "50000" {
		t.Errorf("the child's timer slack is %q ns (error: %v), want Linux's usual 50000", got, err)
	}
}

func TestRelativePathsStartAtBase(t *testing.T) {
	base := t.TempDir()
	secret := writeFile(t, base, "secrets.yaml")
	must(t, os.WriteFile(filepath.Join(base, "tool"), []byte("#!/bin/sh\necho ran; cat "+secret), 0o700))
	s := New(Options{Base: base, WorkDir: "work", Hidden: []string{"secrets.yaml"}, Env: LocalEnv()})
	spec := shell(t, s, "")
	spec.Args = []string{"./tool"}
	if out, err := run(t, s, spec); out != "ran" || !strings.Contains(fmt.Sprint(err), "Permission denied") {
		t.Errorf("output %q, error %v", out, err)
	}
}

func TestTheEnvironmentIsBuilt(t *testing.T) {
	t.Setenv("FROM_SECRET", "1")
	t.Setenv("FROM_IMAGE", "1")
	t.Setenv(layout.EnvPodIP, "1")
	for name, test := range map[string]struct {
		env      []string
		imageVar bool
	}{"in a pod": {PodEnv("FROM_SECRET"), true}, "under serve": {LocalEnv(), false}} {
		s := New(Options{WorkDir: t.TempDir(), Env: test.env})
		spec := shell(t, s, "", "ИМЯ=первое", "ИМЯ=a=б в", "EMPTY=")
		spec.Args = []string{"env"}
		out, err := run(t, s, spec)
		must(t, err)
		lines := strings.Split(out, "\n")
		for variable, want := range map[string]bool{
			"FROM_SECRET=1": false, "FROM_IMAGE=1": test.imageVar, "ИМЯ=первое": false, "ИМЯ=a=б в": true, "EMPTY=": true,
			"HOME=" + spec.Dir.home(): true, "TMPDIR=" + spec.Dir.temp(): true,
		} {
			if slices.Contains(lines, variable) != want || strings.Contains(out, "EVAMCP_") {
				t.Errorf("%s: presence of %s is not %v in %q", name, variable, want, lines)
			}
		}
	}
}

func TestNothingOutlivesAChild(t *testing.T) {
	const escape = `(setsid sh -c 'trap "" TERM; echo $$; exec sleep 1000' &); `
	for name, script := range map[string]string{
		"that exits when stdin closes": escape + "read line",
		"that needs TERM":              escape + "exec sleep 1000",
		"that ignores TERM":            `trap "" TERM; ` + escape + "exec sleep 1000",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			p, line := start(t, s, shell(t, s, script))
			grandchild, err := strconv.Atoi(line)
			must(t, err)
			_, err = run(t, s, shell(t, s, "true"))
			must(t, err)
			if err := syscall.Kill(grandchild, 0); err != nil {
				t.Fatalf("the end of another child ended this one's daemon: %v", err)
			}
			p.Stop(10 * time.Millisecond)
			if err := syscall.Kill(grandchild, 0); !errors.Is(err, syscall.ESRCH) {
				t.Errorf("the grandchild is still there: %v", err)
			}
		})
	}
}

func TestOtherCodeKeepsItsChildrensStatuses(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", "exit 7")
	must(t, cmd.Start())
	s := newSandbox(t)
	_, err := run(t, s, shell(t, s, "sleep 1000 &"))
	must(t, err)
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 7 {
		t.Errorf("Wait = %v", err)
	}
}

func TestBothWaysOfListingChildrenAgree(t *testing.T) {
	s := newSandbox(t)
	p, line := start(t, s, shell(t, s, "sleep 1000 & echo $!; read line"))
	for _, children := range [][]int{childrenOf(p.PID()), scanForChildren(p.PID())} {
		if fmt.Sprint(children) != "["+line+"]" {
			t.Errorf("children = %v, want %s", children, line)
		}
	}
}

func TestMemoryCountsDescendants(t *testing.T) {
	s := newSandbox(t)
	p, _ := start(t, s, shell(t, s, `sh -c 'x=$(head -c 8000000 /dev/zero | tr "\0" x); echo ready; read line'; true`))
	if got := p.Memory(); got < 8e6 || got > 80e6 {
		t.Errorf("Memory = %d", got)
	}
}

func TestFailuresSayWhy(t *testing.T) {
	s := newSandbox(t)
	sh := func(script string) []string { return []string{"sh", "-c", script} }
	for name, test := range map[string]struct {
		args []string
		want string
	}{
		"an exit code":      {sh("echo нет файла >&2; exit 3"), "exited with code 3: нет файла"},
		"a flood of stderr": {sh("yes | head -c 9000000 >&2; echo last >&2; exit 1"), "y\nlast"},
		"a secret":          {sh("echo hunter2 >&2; exit 1"), "code 1: ***"},
		"a kill":            {sh("kill -9 $$"), "out of memory"},
		"a fixed /tmp path": {sh("echo > /tmp/evamcp-sandbox-test"), "use $TMPDIR"},
		"a wrapper script":  {sh("cat /proc/self/maps || exit"), "with exec"},
		"a missing program": {[]string{"no-such-program"}, "is not in PATH"},
		"a missing path":    {[]string{"/no/such/program"}, "no such file"},
		"a NUL":             {[]string{"echo", "a\x00"}, "NUL"},
		"a huge argument":   {[]string{"echo", strings.Repeat("x", 1<<20)}, "pass long text in stdin"},
	} {
		spec := shell(t, s, "")
		spec.Args, spec.Mask = test.args, strings.NewReplacer("hunter2", "***").Replace
		if _, err := run(t, s, spec); err == nil || !strings.Contains(err.Error(), test.want) || len(err.Error()) > 3000 {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestWithoutLandlockNoChildStartsUnasked(t *testing.T) {
	actual := landlockABI
	landlockABI = func() int { return truncateABI - 1 }
	defer func() { landlockABI = actual }()
	s := newSandbox(t)
	spec := shell(t, s, "true")
	if _, err := run(t, s, spec); !errors.Is(err, ErrUnavailable) {
		t.Errorf("confined: %v", err)
	}
	spec.Unconfined = true
	_, err := run(t, s, spec)
	must(t, err)
}

func TestRunEndsWithItsContext(t *testing.T) {
	s := newSandbox(t)
	ctx, cancel := context.WithCancelCause(t.Context())
	spec, cause := shell(t, s, "echo ready >&2; sleep 1000"), errors.New("enough")
	spec.OnStderr = func(string) { cancel(cause) }
	if err := s.Run(ctx, spec, strings.Repeat("unread", 1<<20), new(strings.Builder)); !errors.Is(err, cause) {
		t.Errorf("Run = %v", err)
	}
}

func TestOnlyRegularFilesInsideAreOutputs(t *testing.T) {
	secret := writeFile(t, t.TempDir(), "secret")
	s := newSandbox(t, secret)
	spec := shell(t, s, "mkdir -p out/d; cd out; echo > б; echo > d/a; mkfifo fifo; ln -s "+secret+" link; ln -s / root; chmod 500 d")
	_, err := run(t, s, spec)
	must(t, err)
	files, err := spec.Dir.Files("out")
	if err != nil || len(files) != 2 || files[0].Path != "out/d/a" || files[1].Path != "out/б" {
		t.Errorf("Files = %v, %v", files, err)
	}
	for _, name := range []string{"out/fifo", "out/link", "out/root" + secret, "../home", "out/d"} {
		if _, err := spec.Dir.Open(name); err == nil {
			t.Errorf("%s was opened", name)
		}
	}
	spec = shell(t, s, "seq 1001 | xargs touch")
	_, err = run(t, s, spec)
	must(t, err)
	if _, err := spec.Dir.Files("."); err == nil || !strings.Contains(err.Error(), "more than 1000") {
		t.Errorf("Files = %v", err)
	}
}

func TestDirectoriesOfDeadProcessesAreClearedAndOthersKept(t *testing.T) {
	live := newSandbox(t)
	kept := shell(t, live, "").Dir.Path(".")
	work := live.Options().WorkDir
	left := writeFile(t, work, "dead", "child", "file")
	writeFile(t, work, "dead"+lockSuffix)
	next := New(Options{WorkDir: work})
	shell(t, next, "")
	if _, err := os.Stat(left); err == nil {
		t.Error("a dead process's file is still there")
	}
	_, err := os.Stat(kept)
	must(t, err)
}

func BenchmarkRun(b *testing.B) {
	b.Run("direct", func(b *testing.B) {
		for b.Loop() {
			must(b, exec.CommandContext(b.Context(), "true").Run())
		}
	})
	b.Run("sandboxed", func(b *testing.B) {
		s := newSandbox(b)
		for b.Loop() {
			dir, err := s.NewDir()
			must(b, err)
			_, err = run(b, s, Spec{Args: []string{"true"}, Dir: dir})
			must(b, errors.Join(err, dir.Remove()))
		}
	})
}
