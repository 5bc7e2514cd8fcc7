package tool_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/link"
)

const reportBytes = "PK\x03\x04\xff\xfe\xfb report"

func TestF2_SaveAsReturnsALinkToTheFile(t *testing.T) {
	storage := restBackend(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, reportBytes+r.Header.Get("X-Api-Key"))
	})
	encoded := base64.StdEncoding.EncodeToString([]byte(reportBytes))
	chat := serveREST(t, `
tools:
  - name: named
    description: Exports.
    inputSchema: &schema {properties: {value: {type: string}}}
    http: {backend: erp, path: file, saveAs: {name: "отчёт-${args.value}.xlsx"}}
  - name: unnamed
    description: Exports.
    inputSchema: *schema
    http: {backend: erp, path: file, query: {disposition: "${args.value}"}, saveAs: {}}
  - name: encoded
    description: Exports.
    inputSchema: *schema
    http: &echo
      {backend: erp, method: POST, path: echo, json: {data: "${args.value}", name: a.bin}, saveAs: {base64: "${response.body.data}", name: "${response.body.name}"}}
  - name: linked
    description: Exports.
    inputSchema: *schema
    http: {backend: erp, method: POST, path: echo, json: {link: "${args.value}"}, saveAs: {url: "${response.body.link}"}}
  - {name: shaped, description: Exports., inputSchema: *schema, http: *echo, result: "${response.body.name} ${response.file.size}"}
  - {name: cut, description: Exports., http: {backend: erp, path: cut, saveAs: {}}}
  - {name: missing, description: Exports., http: {backend: erp, path: missing, saveAs: {}}}
`, func(w http.ResponseWriter, r *http.Request) {
		switch strings.TrimPrefix(r.URL.Path, "/main/") {
		case "echo":
			_, _ = io.Copy(w, r.Body)
		case "file":
			w.Header().Set("Content-Type", "application/pdf")
			w.Header().Set("Content-Disposition", r.FormValue("disposition"))
			fmt.Fprint(w, reportBytes)
		case "private.txt":
			fmt.Fprint(w, r.Header.Get("X-Api-Key"))
		case "later":
			w.WriteHeader(http.StatusAccepted)
		case "cut":
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, reportBytes)
		default:
			http.NotFound(w, r)
		}
	}).Connect("main")

	for _, test := range []struct{ name, tool, value, fileName, contents string }{
		{"a name from a template", "named", "2026/01", "отчёт-2026_01.xlsx", reportBytes},
		{"an extended name", "unnamed", `attachment; filename=a.pdf; filename*=UTF-8''%D0%AF.pdf`, "Я.pdf", reportBytes},
		{"a percent-encoded name", "unnamed", `attachment; filename="%D0%AF 1.pdf"`, "Я 1.pdf", reportBytes},
		{"a name in raw UTF-8 with a path", "unnamed", `attachment; filename="../Я 5%.pdf"`, "Я 5%.pdf", reportBytes},
		{"no name", "unnamed", "", "unnamed.pdf", reportBytes},
		{"base64", "encoded", encoded, "a.bin", reportBytes},
		{"base64 in lines", "encoded", encoded[:8] + "\r\n" + encoded[8:] + "\r\n", "a.bin", reportBytes},
		{"base64 for URLs", "encoded", base64.RawURLEncoding.EncodeToString([]byte(reportBytes)), "a.bin", reportBytes},
		{"a data URL", "encoded", "data:application/zip;base64," + encoded, "a.bin", reportBytes},
		{"a link on the backend gets its credentials", "linked", "private.txt", "private.txt", "key/main"},
		{"a link elsewhere gets none", "linked", storage + "/Акт 1.zip?name=Я 1", "Акт 1.zip", reportBytes},
	} {
		t.Run(test.name, func(t *testing.T) {
			file := decoded[link.Download](t, chat.Call(test.tool, fmt.Sprintf(`{"value":%q}`, test.value)))
			reply := apptest.Do(t, http.MethodGet, file.URL, nil, "")
			if file.FileName != test.fileName || reply.Body != test.contents || file.Size != int64(len(test.contents)) || file.FileID == "" {
				t.Errorf("got %+v with %q", file, reply.Body)
			}
		})
	}
	expectOutcomes(t, chat, []outcome{
		{"a result of the tool's own", "shaped", `{"value":"YWJj"}`, "a.bin 3"},
		{"a cut reply is no file", "cut", "", "error: the file was not saved"},
		{"nor is an error page", "missing", "", "error: 404"},
		{"nor a linked one", "linked", `{"value":"missing"}`, "error: its address answered 404"},
		{"nor a promise of one", "linked", `{"value":"later"}`, "error: holds no file"},
		{"text that is not base64", "encoded", `{"value":"not found!"}`, "error: not base64"},
		{"a link that is not HTTP", "linked", `{"value":"file:///report.zip"}`, "error: not an http or https address"},
	})
}

const attachTools = `
tools:
  - name: attach
    description: Attaches.
    fileInputs: [document]
    inputSchema: {properties: {note: {type: string}}}
    http: {backend: erp, method: POST, path: form, multipart: {file: "${files.document}", note: "${args.note}", size: "${files.document.size}"}}
  - name: put
    description: Attaches.
    fileInputs: [document]
    http: {backend: erp, method: PUT, path: "${files.document.name}", body: "${files.document}"}
  - name: embed
    description: Attaches.
    fileInputs: [document]
    http: {backend: erp, method: POST, json: {data: "${files.document.base64}", type: "${files.document.mimeType}"}}
  - {name: export, description: Exports., http: {backend: erp, saveAs: {}}}
  - {name: create_upload, description: Loses to the built-in tool., result: declared}
`

func describeForm(w http.ResponseWriter, r *http.Request) {
	if !strings.HasSuffix(r.URL.Path, "/form") {
		describeRequest(w, r)
		return
	}
	file, header, err := r.FormFile("file")
	if err != nil || r.ContentLength < 0 {
		http.Error(w, fmt.Sprint(err), http.StatusBadRequest)
		return
	}
	contents, _ := io.ReadAll(file)
	fmt.Fprintf(w, "%s %s %s %s %v", r.URL.Path, header.Filename, header.Header.Get("Content-Type"), contents, r.MultipartForm.Value)
}

// uploadAs does EVA's part, and returns the arguments that name the file.
func uploadAs(t *testing.T, chat *apptest.Chat, name, contents string) string {
	t.Helper()
	upload := decoded[link.Upload](t, chat.Call("create_upload", fmt.Sprintf(`{"fileName":%q}`, name)))
	if upload.Method != http.MethodPost || upload.Encoding != "multipart" || upload.FileName != name {
		t.Errorf("create_upload gave %+v", upload)
	}
	form := fmt.Sprintf("--b\r\nContent-Disposition: form-data; name=%q; filename=\"x\"\r\n\r\n%s\r\n--b--\r\n", upload.FieldName, contents)
	if reply := apptest.Do(t, upload.Method, upload.URL, http.Header{"Content-Type": {"multipart/form-data; boundary=b"}}, form); reply.Status/100 != 2 {
		t.Fatalf("the upload got %+v", reply)
	}
	return fmt.Sprintf(`{"document":%q}`, upload.FileID)
}

func TestF3_AnUploadedFileReachesTheBackend(t *testing.T) {
	chat := serveREST(t, attachTools, describeForm).Connect("main")
	file := uploadAs(t, chat, `Акт "1".pdf`, "abc")
	expectOutcomes(t, chat, []outcome{
		{"as a part", "attach", file, `/main/form Акт "1".pdf application/pdf abc map[size:[3]]`},
		{"as the body", "put", file, `PUT /main/%D0%90%D0%BA%D1%82%20%221%22.pdf application/pdf "abc"`},
		{"in JSON", "embed", file, `POST /main/ application/json "{\"data\":\"YWJj\",\"type\":\"application/pdf\"}"`},
		{"no file", "attach", `{}`, `error: missing property 'document'`},
	})
}

func TestS10_AFileOutsideTheAllowedListIsUnknown(t *testing.T) {
	server := serveREST(t, attachTools, describeForm)
	file := uploadAs(t, server.Connect("demo"), "a.pdf", "abc")
	alone := server.Connect("main")
	if foreign, unknown := alone.Fail("attach", file), alone.Fail("attach", `{"document":"none"}`); foreign != unknown {
		t.Errorf("a foreign file gives %q, and an unknown one %q", foreign, unknown)
	}
	expectOutcomes(t, server.Connect("main", "demo"), []outcome{{"an allowed tenant's file", "attach", file, `/main/form a.pdf application/pdf abc map[size:[3]]`}})
}

func TestS15_S16_FileToolsComeFirstAndNameEVAsOwn(t *testing.T) {
	chat := serveREST(t, attachTools, nil).Connect("main")
	if got := chat.ToolNames(); got != "list_eva_tenants create_upload attach put embed export" {
		t.Errorf("the tools are %s", got)
	}
	want := map[string]string{"create_upload": "upload_url", "attach": "upload_url", "export": "download_url"}
	for tool, err := range chat.Tools(t.Context(), nil) {
		if err != nil || !strings.Contains(tool.Description, want[tool.Name]) {
			t.Errorf("%+v, %v", tool, err)
		}
	}
	if got := serveREST(t, whoAmI, nil).Connect("main").ToolNames(); strings.Contains(got, "create_upload") {
		t.Errorf("a server that takes no files has %s", got)
	}
}
