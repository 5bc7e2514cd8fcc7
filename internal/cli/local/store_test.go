package local_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"evamcp.dev/operator/internal/cli/local"
	"evamcp.dev/operator/runtime/snapshot"
)

func generatedToken(name string) string {
	return object("McpServer", name, "spec: {tenants: {default: main}, tools: [{name: t, description: d, result: 1}]}") + tenant("main", "")
}

func TestProcessesThatStartTogetherAgree(t *testing.T) {
	t.Parallel()
	f := newFolder(t, map[string]string{"all.yaml": generatedToken("s")})
	updates := make([]local.Update, 8)
	var starting sync.WaitGroup
	for i := range updates {
		starting.Go(func() {
			var err error
			if _, updates[i], err = local.Open(t.Context(), f.options); err != nil {
				t.Error(err)
			}
		})
	}
	starting.Wait()
	restarted := f.open()
	for _, update := range updates {
		if diff := cmp.Diff(restarted.Snapshot, update.Snapshot); diff != "" {
			t.Fatal(diff)
		}
	}
}

func TestServersShareNothing(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	first, namesake, other := newFolder(t, nil), newFolder(t, nil), newFolder(t, nil)
	first.options.DataDir, namesake.options.DataDir = "", ""
	first.write("all.yaml", generatedToken("s"))
	namesake.write("all.yaml", generatedToken("s"))
	other.write("all.yaml", generatedToken("a")+object("McpServer", "b", "spec: {tenants: {default: main}}"))
	updates := []local.Update{first.open(), namesake.open()}
	for _, other.options.Server = range []string{"a", "b"} {
		updates = append(updates, other.open())
	}
	var secrets []string
	for _, update := range updates {
		secrets = append(secrets, string(update.Snapshot.Keys[0].Secret), update.Snapshot.Server.Auth.TokenDigests[0], uidOf(update, "main"))
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(secrets))); len(distinct) != len(secrets) {
		t.Error("two servers have the same key, token or tenant UID")
	}
}

func TestEditingTheTokenFileRotatesTheToken(t *testing.T) {
	t.Parallel()
	f := newFolder(t, map[string]string{"all.yaml": generatedToken("s")})
	first := f.start()
	if info, err := os.Stat(first.TokenFile); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the token file is not private: %v, %v", info, err)
	}
	f.check(os.WriteFile(first.TokenFile, []byte("new\r\n"), 0o600))
	f.await("t; main; new; 0")
}

func withSample(t *testing.T) *folder {
	f := newFolder(t, map[string]string{"all.yaml": generatedToken("s")})
	f.check(os.CopyFS(f.options.DataDir, os.DirFS("testdata/v1")))
	return f
}

func TestAVersion1DataDirectoryOpens(t *testing.T) {
	t.Parallel()
	s := withSample(t).open().Snapshot
	got := []string{s.Server.UID, s.Tenants[0].UID, string(s.Keys[0].Secret), s.Server.Auth.TokenDigests[0]}
	want := []string{"6f1c0d52-7a55-4c0b-8f0e-3d2b1a9c8e77", "0b9d6f5e-3c1e-4d0a-9d3a-0c6f7a1b2c3d", "sample key for tests, 32 bytes..", snapshot.TokenDigest("sample")}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestDataThatCannotBeReadIsLeftAlone(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ file, text, want string }{
		{"tenants.json", `{"version":1,"ten`, "is damaged; restore it"},
		{"tenants.json", `{"version":2}`, "upgrade evamcp"},
		{"keys.json", "", "is damaged; restore it"},
	} {
		f := withSample(t)
		path := filepath.Join(f.options.DataDir, "default.s", c.file)
		f.check(os.WriteFile(path, []byte(c.text), 0o600))
		_, _, err := local.Open(t.Context(), f.options)
		if left, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), path) || string(left) != c.text {
			t.Errorf("%s holding %q: got %v, and it now holds %q", c.file, c.text, err, left)
		}
	}
}

func TestS9_RevocationGoesThroughWhenTheDiskFails(t *testing.T) {
	t.Parallel()
	f := newFolder(t, standardFiles())
	first := f.start()
	dir := filepath.Join(f.options.DataDir, "default.s")
	f.check(errors.Join(os.WriteFile(filepath.Join(dir, "keys.json"), nil, 0o600), os.Mkdir(filepath.Join(dir, "tenants.json.new"), 0o700)))
	f.write("demo.yaml", "")
	f.await("one; main; old; 0")
	f.write("demo.yaml", tenant("demo", ""))
	back := f.await("one; demo,main; old; 0")
	if uidOf(back, "demo") == uidOf(first, "demo") || uidOf(back, "main") != uidOf(first, "main") || !cmp.Equal(first.Snapshot.Keys, back.Snapshot.Keys) {
		t.Error("want the same keys, and a new UID for demo alone")
	}
}
