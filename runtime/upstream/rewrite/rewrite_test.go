package rewrite

import (
	"bytes"
	"strings"
	"testing"

	"evamcp.dev/operator/runtime/wire"
)

func reseal(link string, upload bool) string {
	switch {
	case !strings.HasPrefix(link, "http://up/"):
		return link
	case upload:
		return "https://ours/u"
	}
	return "https://ours/d"
}

func TestS17_LinksAreReplacedWhereverTheyStand(t *testing.T) {
	for name, test := range map[string][2]string{
		"in nested objects, with large integers kept": {
			`{"a":[{"downloadUrl":"http:\/\/up\/1","n":12345678901234567890}],"uploadUrl":"http://up/2"}`,
			`{"a":[{"downloadUrl":"https://ours/d","n":12345678901234567890}],"uploadUrl":"https://ours/u"}`,
		},
		"in text that is JSON": {`{"text":"{\n \"downloadUrl\": \"http://up/1?a\\u0026b\"\n}"}`, `{"text":"{\"downloadUrl\":\"https://ours/d\"}"}`},
		"in prose beside the member": {
			`{"text":"Файл: http://up/Отчёт.pdf. Ещё: http://up/Отчёт.pdf2","downloadUrl":"http://up/Отчёт.pdf"}`,
			`{"text":"Файл: https://ours/d. Ещё: http://up/Отчёт.pdf2","downloadUrl":"https://ours/d"}`,
		},
		"in prose alone":        {`{"text":"{'uploadUrl': 'http://up/1'}, **downloadUrl**: http://up/2, всё"}`, `{"text":"{'uploadUrl': 'https://ours/u'}, **downloadUrl**: https://ours/d, всё"}`},
		"not on another origin": {`{ "downloadUrl" : "http://s3/1" }`, `{ "downloadUrl" : "http://s3/1" }`},
		"not under another key": {`{ "page" : "http://up/1", "downloadUrl":null }`, `{ "page" : "http://up/1", "downloadUrl":null }`},
	} {
		if got := Links([]byte(test[0]), reseal); string(got) != test[1] || !HasLinks([]byte(test[0])) {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, test[1])
		}
	}
}

func TestMaskChangesTextAlone(t *testing.T) {
	got := Mask([]byte(`{"code":1,"text":["1 \u0074ext"],"type":"text"}`), strings.NewReplacer("1", "*", "text", "*").Replace)
	if want := `{"code":1,"text":["* *"],"type":"text"}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestResultIsMadeReadableForAnOlderRevision(t *testing.T) {
	for _, test := range []struct {
		revision     wire.Revision
		result, want string
	}{
		{wire.Revision20251125, `{"structuredContent":[1]}`, `{"structuredContent":{"result":[1]}}`},
		{wire.Revision20241105, `{"content":[{"type":"audio"}]}`, `{"content":[{"type":"text","text":"(The result has audio, which MCP revision 2024-11-05 cannot carry.)"}]}`},
		{wire.Revision20250326, `{"content":[{"type":"audio"}],"structuredContent":{}}`, "{}"},
	} {
		result, _ := wire.ParseObject([]byte(test.result))
		if got := ForRevision(result, test.revision).AppendTo(nil); string(got) != test.want {
			t.Errorf("%s for %s: got %s, want %s", test.result, test.revision, got, test.want)
		}
	}
}

func FuzzLinks(f *testing.F) {
	f.Add([]byte(`{"text":"[{\"uploadUrl\":\"http://up/1\"}]","a":"downloadUrl=http://up/2","a":[]}`))
	f.Fuzz(func(t *testing.T, result []byte) {
		if wire.Check(result) != nil {
			return
		}
		if got := Links(result, reseal); wire.Check(got) != nil {
			t.Errorf("%s became %s, which is not JSON", result, got)
		}
		if got := Links(result, func(link string, _ bool) string { return link }); !bytes.Equal(got, result) {
			t.Errorf("%s became %s, though no link was replaced", result, got)
		}
	})
}
