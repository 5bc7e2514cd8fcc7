package snapshot_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"evamcp.dev/operator/runtime/snapshot"
)

func pack(t testing.TB, plain string) []byte {
	t.Helper()
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	if _, err := zipper.Write([]byte(plain)); errors.Join(err, zipper.Close()) != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

const version1 = `{"version":1,"server":{"name":"erp","defaultTenant":"main","auth":{"tokenDigests":["00"]},"origin":"https://mcp.example.com"},` +
	`"program":{"tools":[{"name":"report","description":"Отчёт <за> период","timeout":60000000000,"result":{"n":18446744073709551617}}]},` +
	`"tenants":[{"id":"main","uid":"u1","name":"Основной","values":{"a":{"text":"1"},"b":{"text":"2","secret":true}}}],` +
	`"keys":[{"secret":"AAEC","created":"2027-01-04T00:00:00Z"}]}` + "\n"

func TestFormatVersion1OpensWholeAndEncodesToTheSameBytes(t *testing.T) {
	s, err := snapshot.Decode(pack(t, version1))
	if err != nil {
		t.Fatal(err)
	}
	if s.Program.Tools[0].Timeout != time.Minute || !s.Tenants[0].Values["b"].Secret {
		t.Errorf("read as %+v", s)
	}
	if packed, err := s.Encode(); err != nil || snapshot.Hash(packed) != snapshot.Hash(pack(t, version1)) {
		t.Errorf("it encodes to other bytes: %v", err)
	}
}

func TestDecodeRefuses(t *testing.T) {
	whole := pack(t, version1)
	for name, test := range map[string]struct {
		packed []byte
		want   string
	}{
		"an empty file":  {nil, "damaged"},
		"a cut file":     {whole[:len(whole)-4], "damaged"},
		"no version":     {pack(t, `{}`), "damaged"},
		"a newer format": {pack(t, `{"version":2,"server":7}`), "format version 2"},
	} {
		if _, err := snapshot.Decode(test.packed); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
	}
}

func TestMaskerHidesEachEncoding(t *testing.T) {
	masker := snapshot.NewMasker("па ро/ль\"1\n", "abc", "abcdef", " ")
	for _, text := range []string{
		`па ро/ль"1`, `па ро/ль\"1`, `%D0%BF%D0%B0+%D1%80%D0%BE%2F%D0%BB%D1%8C%221`, `%D0%BF%D0%B0%20%D1%80%D0%BE%2F%D0%BB%D1%8C%221`,
		`\u043f\u0430 \u0440\u043e/\u043b\u044c\"1`, "abcdef", "YWJjZGVm",
	} {
		if got := masker.Replace("< " + text + " >"); got != "< "+snapshot.Masked+" >" {
			t.Errorf("%s is shown as %s", text, got)
		}
	}
}

func agreesWithRegexp(t *testing.T, pattern, name string) {
	t.Helper()
	expression, err := regexp.Compile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
	if err != nil || strings.ContainsRune(pattern+name, '\uFFFD') {
		return
	}
	want := expression.MatchString(name)
	allow, deny := snapshot.ToolFilter{Allow: []string{pattern}}, snapshot.ToolFilter{Allow: []string{"*"}, Deny: []string{pattern}}
	if allow.Permits(name) != want || deny.Permits(name) == want {
		t.Fatalf("%q on %q: want a match: %v", pattern, name, want)
	}
}

func TestPatternsAgreeWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(letters string) (text string) {
		for range random.IntN(7) {
			text += string(letters[random.IntN(len(letters))])
		}
		return text
	}
	for range 5000 {
		agreesWithRegexp(t, word("ab/**"), word("aab/"))
	}
}

func FuzzToolFilter(f *testing.F) {
	f.Add("get_*_v*", "get_a/b_v2")
	f.Fuzz(agreesWithRegexp)
}
