package eva

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

var typedTool = Tool{InputSchema: []byte(`{"properties": {"s": {"type": "string"}, "n": {"type": "integer"},
	"o": {"anyOf": [{"type": "string"}, {"type": "null"}]}, "l": {"type": ["array", "null"]}, "free": true}}`)}

func TestArgumentsTakeTheDeclaredType(t *testing.T) {
	for word, want := range map[string]string{
		"s=007": `{"s":"007"}`, "s=true": `{"s":"true"}`, "s=a=b": `{"s":"a=b"}`, "s=": `{"s":""}`, "o=2025": `{"o":"2025"}`,
		"n=9007199254740993": `{"n":9007199254740993}`, "l=[1,2]": `{"l":[1,2]}`, "o:=null": `{"o":null}`,
		"free=1": `{"free":1}`, "free=текст": `{"free":"текст"}`,
		"n=1,5": `argument n must be integer, and "1,5" is not`, "s:=x": `argument s must be JSON, and "x" is not`,
		"word": `"word" is not an argument; write name=value, or name:=JSON`,
	} {
		arguments, err := typedTool.ParseArguments([]string{word})
		got, _ := json.Marshal(arguments)
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != want {
			t.Errorf("%s: got %s, want %s", word, got, want)
		}
	}
}

func FuzzParseArguments(f *testing.F) {
	f.Add("s=1", "n:={")
	f.Fuzz(func(t *testing.T, first, second string) {
		if arguments, err := typedTool.ParseArguments([]string{first, second}); err == nil {
			if _, err := json.Marshal(arguments); err != nil || len(arguments) != 2 {
				t.Errorf("accepted as %s: %v", arguments, err)
			}
		}
	})
}

func FuzzResult(f *testing.F) {
	f.Add(`{"tenants": [{"id": "a", "name": "b"}], "jobId": 1, "files": [{"downloadUrl": "x"}, {"uploadUrl": "y"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		result := Result{Structured: []byte(text)}
		if job := result.Job(); job.Failed() && job.Succeeded() {
			t.Error("a job both failed and succeeded")
		}
		for _, download := range result.Links().Downloads {
			if download.URL == "" {
				t.Error("a download has no link")
			}
		}
		if catalog, err := readCatalog([]byte(text)); err == nil && catalog[0].ID == "" {
			t.Error("a tenant has no id")
		}
	})
}

func TestTheTokenGoesOnlyToTheServer(t *testing.T) {
	var leaks atomic.Int64
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Api-Key") != "" {
			leaks.Add(1)
		}
	}))
	defer other.Close()
	server := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer server.Close()
	target := Target{Transport: StreamableHTTP, URL: server.URL, Header: http.Header{"X-Api-Key": {"t"}}, HTTP: server.Client()}

	if _, err := target.Connect(t.Context(), Chat{}); err == nil || !strings.Contains(err.Error(), "redirect") {
		t.Errorf("a redirect to another origin gave %v", err)
	}
	file, err := target.Fetch(t.Context(), Download{URL: other.URL})
	if err != nil {
		t.Fatal(err)
	}
	form := Upload{URL: other.URL, Method: "PUT", Encoding: "raw", FileName: "a"}
	if err := errors.Join(file.Close(), target.Send(t.Context(), form, strings.NewReader("x"), 1)); err != nil || leaks.Load() > 0 {
		t.Errorf("error %v, and %d requests carried the token", err, leaks.Load())
	}
}
