package job

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"evamcp.dev/operator/runtime/command"
	"evamcp.dev/operator/runtime/seal"
	"evamcp.dev/operator/runtime/snapshot"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestProgressIsReadAsProgramsWriteIt(t *testing.T) {
	for _, test := range []struct {
		pattern, line string
		want          reading
	}{
		{`PROGRESS (\d+)`, "[info] PROGRESS 42% страница 3", reading{42, "страница 3"}},
		{`PROGRESS (\d+)`, "PROGRESS 99999999999999999999999", reading{100, ""}},
		{`([\d.,]+)%`, "готово 12,5%", reading{12, ""}},
		{`at (\w+)|none`, "at NaN", reading{}},
		{`at (\w+)|none`, "none", reading{}},
	} {
		pattern, err := CompileProgress(test.pattern)
		must(t, err)
		m := meter{pattern: pattern}
		if m.note(test.line); m.read() != test.want {
			t.Errorf("%q gave %+v", test.line, m.read())
		}
	}
}

func FuzzProgress(f *testing.F) {
	f.Add("P -1e9 готово")
	pattern, err := CompileProgress(`P (\S+)`)
	must(f, err)
	f.Fuzz(func(t *testing.T, line string) {
		m := meter{pattern: pattern}
		m.note(line)
		if got := m.read(); got.Progress < 0 || got.Progress > 100 || len(got.Message) > maxMessageBytes || !utf8.ValidString(got.Message) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAnAssignmentHoldsOnlyTheValuesOfItsTool(t *testing.T) {
	ring, err := seal.NewRing(seal.Keys{seal.NewKey(time.Now())})
	must(t, err)
	sample, err := readAssignment([]string{"testdata/assignment-v1.json"}, nil)
	must(t, err)
	unused := snapshot.Value{Text: "unused", Secret: true}
	s := &snapshot.Snapshot{
		Server:  snapshot.Server{Name: "documents", Values: snapshot.Values{"b": unused}},
		Program: snapshot.Program{Tools: []snapshot.Tool{sample.Tool}, Files: &snapshot.Files{MaxSize: 1024}},
	}
	owner := snapshot.Tenant{ID: "main", UID: "uid-main", Name: "Основной", Values: snapshot.Values{"a": {Text: "1"}, "b": unused}}
	ticket := Ticket{Server: "documents", Tenant: "main", TenantUID: "uid-main", Tool: "run", JobID: "id"}
	made, err := NewAssignment(s, ring, ticket, owner, "http://documents.tools.svc")
	must(t, err)

	if _, opens := openTicket(ring, workerPurpose, ticket.Sign(ring)); opens || ticket.SignedBy(ring, made.Token) {
		t.Error("a signature and a worker's token stand for each other")
	}
	made.Token = sample.Token
	got, _ := json.Marshal(made)
	if want, _ := json.Marshal(sample); !bytes.Equal(got, want) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func flakyRuntime(t *testing.T, handlers ...http.HandlerFunc) *client {
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handlers[calls.Add(1)-1](w, r) }))
	t.Cleanup(server.Close)
	return newClient(&Assignment{URL: server.URL + Path})
}

func refuseWith(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, `{"error":"no"}`, status) }
}

func TestADownloadGoesOnWhereItWasCut(t *testing.T) {
	contents := strings.Repeat("0123456789", 100_000)
	c := flakyRuntime(t,
		func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, contents[:333_333])
			panic(http.ErrAbortHandler)
		},
		refuseWith(http.StatusServiceUnavailable),
		func(w http.ResponseWriter, r *http.Request) {
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(contents))
		},
	)
	dir, err := os.OpenRoot(t.TempDir())
	must(t, err)
	defer dir.Close()
	must(t, c.download(t.Context(), 0, command.Input{Name: "a", Size: int64(len(contents))}, dir))
	if got, _ := os.ReadFile(filepath.Join(dir.Name(), "a")); string(got) != contents {
		t.Errorf("got %d bytes that differ", len(got))
	}
}

func TestAnUploadIsRepeatedUntilItIsThereButNotOnAFullDisk(t *testing.T) {
	lostReply := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	output := command.Output{Name: "a", Size: 1}
	must(t, flakyRuntime(t, lostReply, refuseWith(http.StatusConflict)).upload(t.Context(), "id", output, strings.NewReader("1")))
	if flakyRuntime(t, refuseWith(http.StatusInsufficientStorage)).upload(t.Context(), "id", output, strings.NewReader("1")) == nil {
		t.Error("a refused upload succeeded")
	}
}
