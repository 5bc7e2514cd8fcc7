package local_test

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"evamcp.dev/operator/internal/manifest"
)

func standardFiles() map[string]string {
	return map[string]string{
		"server.yaml": server("one"), "token.yaml": token("old"), "main.yaml": tenant("main", ""), "demo.yaml": tenant("demo", ""),
	}
}

func TestAReloadTakesWhatIsRightAndKeepsTheRest(t *testing.T) {
	t.Parallel()
	const remove = "\x00"
	for _, c := range []struct {
		name    string
		changes map[string]string
		want    string
	}{
		{"a changed tool", map[string]string{"server.yaml": server("two")}, "two; demo,main; old; 0"},
		{"a new file", map[string]string{"new.yaml": tenant("new", "")}, "one; demo,main,new; old; 0"},
		{"a deleted file", map[string]string{"demo.yaml": remove}, "one; main; old; 0"},
		{"an emptied file", map[string]string{"demo.yaml": ""}, "one; main; old; 0"},
		{"a tenant moved to another file", map[string]string{"demo.yaml": remove, "main.yaml": tenant("main", "") + tenant("demo", ""), "server.yaml": server("two")}, "two; demo,main; old; 0"},
		{"revocation beside a file that does not parse", map[string]string{"server.yaml": "a: [", "token.yaml": token("new"), "demo.yaml": tenant("demo", "suspended: true")}, "one; main; new; 1"},
		{"a tenant whose file does not parse stays", map[string]string{"demo.yaml": "\t"}, "one; demo,main; old; 1"},
		{"a tenant cut off before its name stays", map[string]string{"demo.yaml": "apiVersion: evamcp.dev/v1alpha1\nkind: McpTenant\n"}, "one; demo,main; old; 1"},
		{"a refused tenant stays as it was", map[string]string{"demo.yaml": tenant("demo", "denyTool: [a]")}, "one; demo,main; old; 1"},
		{"a refused tenant is still suspended", map[string]string{"demo.yaml": tenant("demo", "suspended: true, displayName: 1")}, "one; main; old; 1"},
		{"a new refused tenant is not served", map[string]string{"new.yaml": tenant("new", "denyTool: [a]")}, "one; demo,main; old; 1"},
		{"a misspelt field does not widen access", map[string]string{"server.yaml": strings.Replace(server("two"), "tenants:", "tenant:", 1)}, "one; demo,main; old; 1"},
		{"the token's place follows though a tool is refused", map[string]string{
			"server.yaml": strings.NewReplacer("access", "other", "result", "titel: t, result").Replace(server("two")) + strings.Replace(token("new"), "access", "other", 1),
		}, "one; demo,main; new; 1"},
		{"a file that lost the server stays", map[string]string{"server.yaml": "", "token.yaml": token("new")}, "one; demo,main; new; 1"},
		{"the older tenant keeps an id", map[string]string{"a.yaml": tenant("a", "id: demo"), "server.yaml": server("two")}, "two; demo,main; old; 0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f := newFolder(t, standardFiles())
			first := f.start()
			for name, text := range c.changes {
				if f.write(name, text); text == remove {
					f.check(os.Remove(f.path(name)))
				}
			}
			for _, tenant := range f.await(c.want).Snapshot.Tenants {
				if old := uidOf(first, tenant.ID); old != "" && old != tenant.UID {
					t.Errorf("%s has a new UID, and so has lost its files", tenant.ID)
				}
			}
		})
	}
}

func TestS9_ATenantThatComesBackIsANewOne(t *testing.T) {
	t.Parallel()
	f := newFolder(t, standardFiles())
	first := f.start()
	f.write("demo.yaml", tenant("demo", "suspended: true"))
	f.await("one; main; old; 0")
	f.write("demo.yaml", tenant("demo", "suspended: false"))
	if resumed := f.await("one; demo,main; old; 0"); uidOf(resumed, "demo") != uidOf(first, "demo") {
		t.Error("a suspension changed the UID")
	}
	f.write("demo.yaml", "")
	f.await("one; main; old; 0")
	f.write("demo.yaml", tenant("demo", ""))
	if back := f.await("one; demo,main; old; 0"); uidOf(back, "demo") == uidOf(first, "demo") || uidOf(back, "main") != uidOf(first, "main") {
		t.Error("want a new UID for demo alone")
	}
}

func TestAHalfWrittenFileRevokesNothing(t *testing.T) {
	t.Parallel()
	whole := server("two") + tenant("main", "") + token("old") + tenant("demo", "")
	for name, cut := range map[string]int{"empty": 0, "between documents": strings.LastIndex(whole, "---"), "inside the token": strings.Index(whole, "old") + 1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFolder(t, map[string]string{"all.yaml": strings.Replace(whole, "two", "one", 1)})
			first := f.start()
			file, err := os.Create(f.path("all.yaml"))
			f.check(err)
			_, err = file.WriteString(whole[:cut])
			f.check(err)
			if runtime.GOOS == "linux" { // only there may a writer take any time
				f.write("new.yaml", tenant("new", ""))
				if got := summary(f.next()); got != "one; demo,main,new; old; 0" {
					t.Errorf("while the file is open: %s", got)
				}
			}
			_, err = file.WriteString(whole[cut:])
			f.check(errors.Join(err, file.Close()))
			if last := f.next(); !strings.HasPrefix(summary(last), "two; demo,main") || uidOf(last, "demo") != uidOf(first, "demo") {
				t.Errorf("afterwards: %s, with UID %s in place of %s", summary(last), uidOf(last, "demo"), uidOf(first, "demo"))
			}
		})
	}
}

func TestAnEditorThatRenamesIsFollowed(t *testing.T) {
	t.Parallel()
	f := newFolder(t, standardFiles())
	f.options.Paths = manifest.Paths{Names: []string{f.path("server.yaml"), f.path("token.yaml"), f.path("main.yaml")}}
	f.start()
	for _, tool := range []string{"two", "six"} {
		f.check(os.Rename(f.path("server.yaml"), f.path("server.yaml~")))
		f.write("server.yaml", server(tool))
		f.await(tool + "; main; old; 0")
	}
}

func TestAMountedConfigMapIsFollowed(t *testing.T) {
	t.Parallel()
	f := newFolder(t, map[string]string{"..1/all.yaml": server("one") + token("old"), "..2/all.yaml": server("two") + token("new")})
	f.options.Paths.Recursive = true
	f.check(errors.Join(os.Symlink("..1", f.path("..data")), os.Symlink("..data/all.yaml", f.path("all.yaml"))))
	f.start()
	f.check(errors.Join(os.Symlink("..2", f.path("..next")), os.Rename(f.path("..next"), f.path("..data")), os.RemoveAll(f.path("..1"))))
	f.await("two; ; new; 0")
}

func TestStandardInputStaysWhileFilesReload(t *testing.T) {
	t.Parallel()
	f := newFolder(t, map[string]string{"main.yaml": tenant("main", "")})
	f.options.Paths.Names, f.options.Stdin = []string{manifest.Stdin, f.dir}, strings.NewReader(server("one")+token("old"))
	f.start()
	f.write("demo.yaml", tenant("demo", ""))
	if hidden := f.await("one; demo,main; old; 0").Hidden; !slices.Contains(hidden, f.path("demo.yaml")) || !slices.Contains(hidden, f.options.DataDir) {
		t.Errorf("children could read the new file or the data directory: %v", hidden)
	}
}

func TestALargeFolderIsHiddenWhole(t *testing.T) {
	t.Parallel()
	f, elsewhere := newFolder(t, standardFiles()), newFolder(t, map[string]string{"linked.yaml": tenant("linked", "")})
	f.check(os.Symlink(elsewhere.path("linked.yaml"), f.path("linked.yaml")))
	for i := range 200 {
		f.write(fmt.Sprintf("t%d.yaml", i), tenant(fmt.Sprint("t", i), ""))
	}
	if hidden := f.open().Hidden; len(hidden) > 10 || !slices.Contains(hidden, f.dir) || !slices.Contains(hidden, elsewhere.path("linked.yaml")) {
		t.Errorf("want the folder and the link's target, and no long list: %v", hidden)
	}
}
