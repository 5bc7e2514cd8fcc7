package command

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/tenant"
)

const testSchema = `{
	"properties": {"x": {}, "mode": {"enum": ["-a", 1]}, "modes": {"items": {"$ref": "#/$defs/mode"}}, "any": true},
	"$defs": {"mode": {"anyOf": [{"const": "-b"}, {"$ref": "#/$defs/mode"}]}}
}`

func render(run []string, args string) ([]string, error) {
	tool := &snapshot.Tool{InputSchema: []byte(testSchema), FileInputs: []string{"doc"}, Command: &snapshot.Command{Run: run}}
	template, _, err := CompileChecked(tool)
	if err != nil {
		return nil, err
	}
	values := snapshot.Values{"flag": {Text: "--fast"}, "key": {Text: "k", Secret: true}}
	rendered, err := template.Render(&expr.Scope{
		Tenant: tenant.Detached(snapshot.Tenant{Values: values}, "server", values), Args: expr.Raw([]byte(args)),
		Files: FilesValue([]Input{{Key: "doc", Name: "a b.pdf"}}, func(name string) string { return "/" + name }),
	})
	return rendered.Args, err
}

func TestTheModelsTextStaysOnePlainArgument(t *testing.T) {
	for _, test := range []struct{ name, run, args, want string }{
		{"text is one argument", "p|${args.x}", `{"x":"а б; $(id)"}`, "p|а б; $(id)"},
		{"a list is several", "p|${args.x}", `{"x":["a",2,""]}`, "p|a|2|"},
		{"an absent argument is none", "p|${args.x}|end", `{}`, "p|end"},
		{"but not if a flag would take the next", "p|-e|${args.x}|end", `{}`, `error: what "-e" means`},
		{"a flag and its value go together", "p|${has(args.x) ? ['-e', args.x] : []}", `{"x":"a"}`, "p|-e|a"},
		{"a flag is refused", "p|${args.x}", `{"x":"--delete"}`, "error: read it as a flag"},
		{"also in a list", "p|${args.x}", `{"x":["a","-f"]}`, "error: read it as a flag"},
		{"also before a suffix", "p|${args.x}.txt", `{"x":"-f"}`, "error: read it as a flag"},
		{"also after an empty value", "p|${args.any}${args.x}", `{"any":"","x":"-f"}`, "error: read it as a flag"},
		{"also when computed", "p|${args.x + 'f'}", `{"x":"-"}`, "error: read it as a flag"},
		{"also as another argument's enum member", "p|${args.x}", `{"x":"-a"}`, "error: read it as a flag"},
		{"also after a -- of the model's", "p|${args.x}", `{"x":["--","-f"]}`, "error: read it as a flag"},
		{"a number passes", "p|${args.x}", `{"x":-1.5}`, "p|-1.5"},
		{"an enum member passes", "p|${args.mode}|${args.modes}", `{"mode":"-a","modes":["-b"]}`, "p|-a|-b"},
		{"anything passes after --", "p|--|${args.x}", `{"x":"-f"}`, "p|--|-f"},
		{"or after the author's own text", "p|--name=${args.x}", `{"x":"-f"}`, "p|--name=-f"},
		{"a tenant's flag passes", "p|${tenant.values.flag}", `{}`, "p|--fast"},
		{"a file is a path", "p|${files.doc.path}", `{}`, "p|/in/1/a b.pdf"},
		{"a whole file is not", "p|${files.doc}", `{}`, "error: path"},
		{"a word may go in a script", "sh|-c|echo ${args.x}", `{"x":"отчёт-1"}`, "sh|-c|echo отчёт-1"},
		{"code may not", "/bin/bash|-ec|echo '${args.x}'", `{"x":"'; id; '"}`, "error: would read as code"},
		{"nor a file name with a space", "sh|-c|cat ${files.doc.path}", `{}`, "error: would read as code"},
		{"NUL is refused", "p|${args.x}", `{"x":"a\u0000"}`, "error: NUL"},
		{"a tenant's Secret is refused", "p|--key=${tenant.values.key}", `{}`, "error: comes from a Secret"},
		{"a server's Secret is refused", "p|${server.values.key + ''}", `{}`, "error: comes from a Secret"},
		{"the model may not choose the program", "${args.x}", `{}`, "error: may not choose the program"},
		{"a command line in one item is a mistake", "pdfinfo a.pdf", `{}`, "error: no shell splits"},
		{"a path with a space is not", "/opt/my tools/p", `{}`, "/opt/my tools/p"},
	} {
		t.Run(test.name, func(t *testing.T) {
			args, err := render(strings.Split(test.run, "|"), test.args)
			fragment, fails := strings.CutPrefix(test.want, "error: ")
			if fails && !strings.Contains(fmt.Sprint(err), fragment) || !fails && strings.Join(args, "|") != test.want {
				t.Errorf("got %q, %v", args, err)
			}
		})
	}
}

func FuzzArgument(f *testing.F) {
	for _, seed := range []string{"слово", "-f", "", "a b", "$(id)", "\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		raw, _ := json.Marshal(map[string]string{"x": text})
		if args, err := render([]string{"p", "${args.x}"}, string(raw)); err == nil && (!slices.Equal(args, []string{"p", text}) || strings.HasPrefix(text, "-")) {
			t.Errorf("%q became %q", text, args)
		}
		if _, err := render([]string{"sh", "-c", "echo ${args.x}"}, string(raw)); err == nil && strings.ContainsAny(text, " \t\n'\"`$;&|<>(){}*?[]\\#~!") {
			t.Errorf("%q went into a script", text)
		}
	})
}
