package local_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"evamcp.dev/operator/internal/cli/local"
	"evamcp.dev/operator/internal/manifest"
	"evamcp.dev/operator/runtime/snapshot"
)

func object(kind, name, rest string) string {
	return fmt.Sprintf("---\napiVersion: evamcp.dev/v1alpha1\nkind: %s\nmetadata: {name: %s}\n%s\n", kind, name, rest)
}

func server(tool string) string {
	return object("McpServer", "s", "spec:\n  tenants: {default: main}\n  auth: {tokenSecretRef: {name: access}}\n  tools: [{name: "+tool+", description: d, result: 1}]")
}

func tenant(name, spec string) string { return object("McpTenant", name, "spec: {"+spec+"}") }

func token(text string) string {
	return "---\napiVersion: v1\nkind: Secret\nmetadata: {name: access}\nstringData:\n  token: " + text + "\n"
}

// folder holds a project's files, and follows them once it is started.
type folder struct {
	t       *testing.T
	dir     string
	options local.Options
	updates chan local.Update
}

func newFolder(t *testing.T, files map[string]string) *folder {
	f := &folder{t: t, dir: t.TempDir(), updates: make(chan local.Update, 100)}
	f.options = local.Options{Paths: manifest.Paths{Names: []string{f.dir}}, DataDir: t.TempDir(), Origin: "http://127.0.0.1", Log: slog.New(slog.DiscardHandler)}
	for name, text := range files {
		f.write(name, text)
	}
	return f
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *folder) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *folder) write(name, text string) {
	f.check(os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
	f.check(os.WriteFile(f.path(name), []byte(text), 0o600))
}

func (f *folder) open() local.Update {
	f.t.Helper()
	_, first, err := local.Open(f.t.Context(), f.options)
	f.check(err)
	return first
}

func (f *folder) start() local.Update {
	f.t.Helper()
	project, first, err := local.Open(f.t.Context(), f.options)
	f.check(err)
	var following sync.WaitGroup
	following.Go(func() { project.Follow(f.t.Context(), func(update local.Update) { f.updates <- update }) })
	f.t.Cleanup(following.Wait)
	return first
}

func (f *folder) next() local.Update {
	f.t.Helper()
	select {
	case update := <-f.updates:
		return update
	case <-time.After(time.Minute):
		f.t.Fatal("no reload")
		return local.Update{}
	}
}

// await returns the first update with this summary.
func (f *folder) await(want string) local.Update {
	f.t.Helper()
	for {
		update := f.next()
		if summary(update) == want {
			return update
		}
		f.t.Logf("got %q, waiting for %q\n%s", summary(update), want, update.Problems)
	}
}

// summary is the tools, the tenants, the token and the number of errors.
func summary(update local.Update) string {
	var tools, tenants []string
	for _, tool := range update.Snapshot.Program.Tools {
		tools = append(tools, tool.Name)
	}
	for _, tenant := range update.Snapshot.Tenants {
		tenants = append(tenants, tenant.ID)
	}
	known := map[string]string{snapshot.TokenDigest("old"): "old", snapshot.TokenDigest("new"): "new"}
	return fmt.Sprintf("%s; %s; %s; %d", strings.Join(tools, ","), strings.Join(tenants, ","),
		known[strings.Join(update.Snapshot.Server.Auth.TokenDigests, "")], update.Problems.Count(manifest.Error))
}

func uidOf(update local.Update, id string) string {
	for _, tenant := range update.Snapshot.Tenants {
		if tenant.ID == id {
			return tenant.UID
		}
	}
	return ""
}
