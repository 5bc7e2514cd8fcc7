package expr

import (
	"encoding/json"
	"math/rand/v2"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"evamcp.dev/operator/runtime/wire"
)

func scopeWithText(text string) *Scope {
	return testScope(`{"n":7,"text":` + string(wire.AppendText(nil, text)) + `}`)
}

func TestValuesAreEscapedForTheirPlace(t *testing.T) {
	header := func(t *Text, s *Scope) (string, error) {
		text, _, err := t.Header(s)
		return text, err
	}
	document := func(mediaType string) func(*Text, *Scope) (string, error) {
		return func(t *Text, s *Scope) (string, error) {
			data, err := t.Document(s, mediaType)
			return string(data), err
		}
	}
	for _, test := range []struct {
		name               string
		render             func(*Text, *Scope) (string, error)
		source, text, want string
	}{
		{"a segment", (*Text).Path, "/r/${args.text}/x", "a/b?c#d e+%", "/r/a%2Fb%3Fc%23d%20e%2B%25/x"},
		{"an empty segment", (*Text).Path, "/r/${args.text}", "", `error: comes out as ""`},
		{"a dot", (*Text).Path, "/r/${args.text}/x", ".", `error: comes out as "."`},
		{"two dots from two values", (*Text).Path, "/r/${args.text}${args.text}?a", ".", `error: comes out as ".."`},
		{"an empty value beside text", (*Text).Path, "/r/v${args.text}/", "", "/r/v/"},
		{"an empty parameter", (*Text).Path, "/r?q=${args.text}", "", "/r?q="},
		{"the author's own text", (*Text).Path, "/Catalog_Я(guid'${args.n}')/a b%2F100%", "", "/Catalog_%D0%AF(guid'7')/a%20b%2F100%25"},
		{"an address", (*Text).URL, "${tenant.values.url}", "", "https://erp.test/api/"},
		{"after an address", (*Text).URL, "${tenant.values.url}/${args.text}?k=${args.text}", "a/&", "https://erp.test/api/a%2F%26?k=a%2F%26"},
		{"a relative address", (*Text).URL, "/files/${args.text}", "a/b", "/files/a%2Fb"},
		{"a host", (*Text).URL, "https://${tenant.values.host}/${tenant.id}", "", "https://erp.test:8443/main"},
		{"a value that leaves the host", (*Text).URL, "https://${args.text}.erp.test", "other.test/", "error: lands in the host"},
		{"dots in an address", (*Text).URL, "https://erp.test/${args.text}/api", "..", "error: comes out as"},
		{"a token from a file", header, "Bearer ${args.text}", "abc\r\n", "Bearer abc"},
		{"a second header", header, "${args.text}", "a\r\nX-Admin: 1", "error: line break"},
		{"XML", document("application/soap+xml"), `<a b="${args.text}"/>`, `"<&`, `<a b="&#34;&lt;&amp;"/>`},
		{"JSON", document("application/json"), `{"a":"\"${args.text}","b":${args.text},"c":${args.n}}`, `1,"x`, `{"a":"\"1,\"x","b":"1,\"x","c":7}`},
		{"a form", document("application/x-www-form-urlencoded"), `a=${args.text}`, `1&b=2`, `a=1%26b%3D2`},
		{"a whole document", document("text/xml"), `${args.text}`, `<a/>`, `<a/>`},
	} {
		t.Run(test.name, func(t *testing.T) {
			got, err := test.render(compileText(t, test.source), scopeWithText(test.text))
			expect(t, got, err, test.want)
		})
	}
}

var climbsOrIsBlank = regexp.MustCompile(`(^|[/\\])\.\.($|[/\\])|^[./\\]?$|^(\.?[/\\])+\.?$`)

func TestAnyTextComesBackUnchanged(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("./\\?#%&=+;'\"{}$ \n\x00aЯ😀")
	path, body := compileText(t, "/a/${args.text}/b?q=${args.text}&r=1"), compileText(t, `["${args.text}",${args.text}]`)
	for range 2000 {
		runes := make([]rune, random.IntN(6))
		for i := range runes {
			runes[i] = alphabet[random.IntN(len(alphabet))]
		}
		text := string(runes)
		data, _ := body.Document(scopeWithText(text), "application/json")
		var items []string
		if err := json.Unmarshal(data, &items); err != nil || len(items) != 2 || items[0] != text || items[1] != text {
			t.Fatalf("%q gave the body %s", text, data)
		}
		rendered, err := path.Path(scopeWithText(text))
		if refused := climbsOrIsBlank.MatchString(text); refused != (err != nil) {
			t.Fatalf("%q gave the error %v", text, err)
		} else if refused {
			continue
		}
		address, err := url.Parse(rendered)
		if err != nil || address.Path != "/a/"+text+"/b" || strings.Count(address.EscapedPath(), "/") != 3 || address.Query().Get("q") != text || len(address.Query()) != 2 {
			t.Fatalf("%q gave the path %s", text, rendered)
		}
	}
}
