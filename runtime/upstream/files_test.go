package upstream_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"evamcp.dev/operator/runtime/app"
	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/wire"
)

func serveWithFiles(t *testing.T, changes ...change) *apptest.Server {
	s := snapshotOf(process("sdk", changes...))
	s.Program.Files = &snapshot.Files{MaxSize: 1 << 10, TTL: time.Hour}
	return apptest.Start(t, s)
}

func takesPaths(u *snapshot.Upstream) { u.FileInputs = []string{"path", "paths"} }

type links struct{ FileID, UploadURL, DownloadURL string }

func linksIn(t *testing.T, text string) (found links) {
	t.Helper()
	check(t, json.Unmarshal([]byte(text), &found))
	return found
}

func upload(t *testing.T, chat *apptest.Chat, name, contents string) (fileID string) {
	t.Helper()
	reserved := linksIn(t, chat.Call("create_upload", fmt.Sprintf(`{"fileName":%q}`, name)))
	reply := apptest.Do(t, http.MethodPost, reserved.UploadURL, http.Header{"Content-Type": {"multipart/form-data; boundary=b"}},
		"--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"x\"\r\n\r\n"+contents+"\r\n--b--\r\n")
	want(t, "upload succeeded", reply.Status/100, 2)
	return reserved.FileID
}

func TestF1_FileInputsTakeFileIDsOfAllowedTenantsAndNoPaths(t *testing.T) {
	t.Parallel()
	server := serveWithFiles(t, takesPaths, shared)
	chat := server.Connect("main")
	one, two := upload(t, chat, "Скан 1.txt", "один"), upload(t, chat, "Скан 1.txt", "два")
	want(t, "one file", chat.Call("read", fmt.Sprintf(`{"path":%q}`, one)), "Скан 1.txt=один;")
	want(t, "a list", chat.Call("read", fmt.Sprintf(`{"paths":[%q,%q]}`, one, two)), "Скан 1.txt=один;Скан 1.txt=два;")
	want(t, "copies left in a shared process", len(must[[]os.DirEntry](t)(os.ReadDir(whoami(t, chat).Dir))), 0)

	unknown := chat.Fail("read", `{"path":"/etc/passwd"}`, `argument "path"`)
	want(t, "another tenant's file", server.Connect("demo").Fail("read", fmt.Sprintf(`{"path":%q}`, one)), unknown)
	want(t, "a path under another spelling", chat.Call("read", `{"PATH":"/etc/passwd"}`), "")
	wantIn(t, openRaw(t, server, wire.Revision20251125, "main").post("tools/list", "{}").Body, "The fileId of a file", "upload_url")
}

func TestF2_NewFilesOfAProcessBecomeDownloadsOnce(t *testing.T) {
	t.Parallel()
	chat := serveWithFiles(t, takesPaths, func(u *snapshot.Upstream) { u.FileOutputs = true }).Connect("main")
	for _, text := range []string{"первый", "исправленный"} {
		result := must[*mcp.CallToolResult](t)(chat.CallTool(t.Context(), &mcp.CallToolParams{Name: "write", Arguments: map[string]string{"text": text}}))
		want(t, "the tool's own text", result.Content[0].(*mcp.TextContent).Text, "written")
		link := linksIn(t, result.Content[1].(*mcp.TextContent).Text).DownloadURL
		wantIn(t, fmt.Sprint(result.StructuredContent), link, "отчёт.txt", "output:written")
		want(t, "download", apptest.Do(t, http.MethodGet, link, nil, "").Body, text)
	}
	want(t, "an input is no output", chat.Call("read", fmt.Sprintf(`{"path":%q}`, upload(t, chat, "a.txt", "x"))), "a.txt=x;")
	want(t, "a symbolic link is no output", chat.Call("link", `{"text":"/etc/passwd"}`), "linked")
	wantIn(t, chat.Call("write", fmt.Sprintf(`{"text":%q}`, strings.Repeat("x", 2<<10))), "written", "filesError", "maxSize")
}

// evaServer is written for EVA: it hands out links to itself.
func evaServer() http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "scans"}, nil)
	server.AddTool(&mcp.Tool{Name: "start", InputSchema: json.RawMessage(openSchema)}, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		base := r.Extra.Header.Get(wire.HeaderLinkBase)
		own := links{UploadURL: base + "/up/1", DownloadURL: base + "/down/1?a=1&b=2"}
		text := fmt.Sprintf(`{"uploadUrl":%q,"downloadUrl":%q,"more":[{"downloadUrl":"https://s3.example.com/x"},{"uploadUrl":%q}]}`, own.UploadURL, own.DownloadURL, base+"/x/../mcp/")
		result := textResult(text)
		result.StructuredContent = json.RawMessage(text)
		return result, nil
	})
	mux := http.NewServeMux()
	mux.Handle("/mcp", streamableOf(server))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %s [%s%s]", r.Method, r.URL, body, r.Header.Get("Authorization"))
	})
	return mux
}

func container(server *httptest.Server, trusted bool) snapshot.Upstream {
	return build(snapshot.Upstream{Container: &snapshot.Container{Port: server.Listener.Addr().(*net.TCPAddr).Port, Path: "/mcp", TrustNetworkPolicy: trusted}}, nil)
}

func TestS17_UpstreamsLinksToItselfAreReplacedByOursWhichStreamToIt(t *testing.T) {
	t.Parallel()
	eva := listen(t, evaServer())
	for name, upstream := range map[string]snapshot.Upstream{"remote": remote(eva.URL), "container": container(eva, true)} {
		t.Run(name, func(t *testing.T) {
			s := snapshotOf(upstream)
			replicas := apptest.StartReplicas(t, 2, s)
			result := must[*mcp.CallToolResult](t)(replicas[0].Connect("demo").CallTool(t.Context(), &mcp.CallToolParams{Name: "start"}))
			text := result.Content[0].(*mcp.TextContent).Text
			ours := linksIn(t, text)
			want(t, "structuredContent", linksIn(t, string(must[[]byte](t)(json.Marshal(result.StructuredContent)))), ours)
			wantIn(t, text, "https://s3.example.com/x", eva.URL+"/x/../mcp/")
			wantIn(t, ours.UploadURL, replicas[0].Origin+"/api/v1/uploads/")

			viaOther := strings.NewReplacer(replicas[0].Origin, replicas[1].Origin).Replace
			want(t, "upload", apptest.Do(t, http.MethodPost, viaOther(ours.UploadURL), nil, "скан").Body, "POST /up/1 [скан]")
			want(t, "download", apptest.Do(t, http.MethodGet, viaOther(ours.DownloadURL), nil, "").Body, "GET /down/1?a=1&b=2 []")

			s.Tenants = s.Tenants[1:]
			replicas[0].Load(s)
			want(t, "a suspended tenant's link", apptest.Do(t, http.MethodGet, ours.DownloadURL, nil, "").Status/100, 4)
		})
	}
}

func TestContainerThatAnswersOnThePodsAddressIsNotServedUntilTrusted(t *testing.T) {
	t.Parallel()
	eva := listen(t, evaServer())
	// With this as the pod's address, the container answers on it.
	server := apptest.Start(t, snapshotOf(container(eva, false)), func(o *app.Options) { o.Self = eva.Listener.Addr().String() })
	wantIn(t, awaitReport(t, server, 0, snapshot.UpstreamFailed).Message, "answers on the pod's address", "trustNetworkPolicy")
	server.Connect("main").Fail("start", "{}", "answers on the pod's address")
	server.Load(snapshotOf(container(eva, true)))
	awaitReport(t, server, 0, snapshot.UpstreamReady)
	server.Connect("main").Call("start", "{}")
}
