//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/test/e2e/harness"
)

var pythonImage = harness.Image{
	Name: "python", Packages: []string{"python=3.12", "fastmcp=3.1"},
	Files: map[string]string{
		"/app/crm.py": "examples/existing-servers/crm.py", "/app/scans.py": "examples/existing-servers/scans.py", "/app/look.py": "test/e2e/testdata/look.py",
	},
}

// lookout is what a process of the upstream "look" says of itself.
type lookout struct {
	PID      int
	Dir, Pod string
	Env      map[string]string
}

func look(t *testing.T, session *harness.Session, args harness.Args) string {
	t.Helper()
	text, err := session.TryText("look", args)
	harness.Must(t, err)
	return text
}

func lookAround(t *testing.T, session *harness.Session) (seen lookout) {
	t.Helper()
	harness.Must(t, json.Unmarshal([]byte(look(t, session, nil)), &seen))
	return seen
}

func TestPythonUpstreamsOnTwoReplicas(t *testing.T) {
	t.Parallel()
	n := harness.NewNamespace(t)
	n.Apply(harness.Manifests(t, "examples/existing-servers/tenants.yaml") + "\n---\n" +
		harness.Manifests(t, "test/e2e/testdata/python-upstreams.yaml", "PYTHON_IMAGE", pythonImage.Load(t)))
	server := n.Server("python")
	pods := replicasOf(t, server)
	wantEqual(t, "the number of replicas", len(pods), 2)

	t.Run("status and the catalog", func(t *testing.T) {
		crm := n.WaitReady("python").Status.Upstreams[0]
		wantText(t, "the upstream's status", fmt.Sprintf("%+v", crm), "Ready", "Tools:3", "list_eva_tenants")
		wantEqual(t, "the catalog", catalogOf(server), []catalogEntry{{"main", "Основной", true}, {"branch", "Филиал", false}})
	})
	t.Run("FastMCP serves two tenants, with files", func(t *testing.T) {
		type clients struct {
			Tenant  string
			Clients map[string][]string
		}
		main := server.Connect(harness.Chat{Tenant: "main", Allowed: "main,branch", Via: &alternating{replicas: pods}})
		wantEqual(t, "tenants of the first chat", len(harness.Call[clients](main, "list_clients", nil).Clients), 2)
		wantEqual(t, "the branch", harness.Call[clients](server.Connect(asBranch), "list_clients", nil), clients{"branch", map[string][]string{"branch": {"ООО «Север»"}}})

		upload := createUpload(main)
		harness.Must(t, upload.Send(t.Context(), strings.NewReader("Я\nА")))
		result, err := main.CallTool(t.Context(), &mcp.CallToolParams{Name: "sort_clients", Arguments: harness.Args{"file_path": upload.FileID}})
		harness.Must(t, err)
		structured, _ := result.StructuredContent.(map[string]any)
		sorted, err := harness.Fetch(t.Context(), fmt.Sprint(structured["downloadUrl"]))
		harness.Must(t, err)
		wantEqual(t, "the sorted file", string(sorted), "А\nЯ")
	})
	t.Run("a chat reaches its process from either replica", func(t *testing.T) {
		session := server.Connect(harness.Chat{Tenant: "branch", Via: &alternating{replicas: pods}})
		first := lookAround(t, session)
		for range 5 {
			wantEqual(t, "the process", lookAround(t, session), first)
		}
	})
	t.Run("a process reads nothing of the runtime's or of another tenant's", func(t *testing.T) {
		branch := server.Connect(harness.Chat{Tenant: "branch", Via: pods[0]})
		own, other := lookAround(t, branch), lookAround(t, server.Connect(harness.Chat{Tenant: "main", Via: pods[0]}))
		wantEqual(t, "the other process's pod", other.Pod, own.Pod)
		wantEqual(t, "its own credential", own.Env["CRM_TOKEN"], "token-of-branch")
		wantEqual(t, "whether it has another's", strings.Contains(fmt.Sprint(own.Env), "token-of-main"), false)
		wantEqual(t, "its own file", look(t, branch, harness.Args{"path": own.Dir + "/own.txt"}), "read 7")
		for _, closed := range []string{
			path.Join(layout.SnapshotDir, layout.SnapshotKey), // the keys are in it
			layout.FilesDir, other.Dir, other.Dir + "/own.txt", fmt.Sprintf("/proc/%d/environ", other.PID), "/proc/1/environ",
		} {
			wantEqual(t, closed, look(t, branch, harness.Args{"path": closed}), "Permission denied")
		}
	})
	t.Run("status shows the end of stderr, masked", func(*testing.T) {
		n.Patch("mcpserver/python", `{"spec":{"upstreams":[{"name":"broken","stdio":{"command":["sh","-c","echo no login with $T >&2; exit 3"],`+
			`"env":[{"name":"T","value":"${tenant.values.crmToken}"}]},"files":{"outputs":true}}]}}`)
		n.WaitStatus("python", "the upstream's failure", func(status v1alpha1.McpServerStatus) bool {
			return strings.Contains(fmt.Sprint(status.Upstreams), "exited with code 3: no login with [secret]")
		})
	})
}

func TestContainerUpstream(t *testing.T) {
	t.Parallel()
	n := harness.NewNamespace(t)
	const ownRun = `[python, -c, "import sys; sys.path.insert(0, '/app'); import scans; scans.mcp.run(transport='http', host='0.0.0.0', port=8000, show_banner=False)"]`
	scans := func(oldNew ...string) string {
		return harness.Manifests(t, "examples/existing-servers/scans.yaml", append(oldNew, "registry.example.com/workplace:1", pythonImage.Load(t))...)
	}
	n.Apply(strings.Join([]string{
		harness.Manifests(t, "examples/existing-servers/tenants.yaml"),
		scans("scans.py", "/app/scans.py", "spec:\n  tenants:", "spec:\n  replicas: 2\n  tenants:"),
		scans("[python, scans.py]", ownRun, "name: scans\nspec", "name: open\nspec", "path: /scans", "path: /open"),
	}, "\n---\n"))

	server := n.Server("scans")
	for _, tenant := range []string{"main", "branch"} {
		session := server.Connect(harness.Chat{Tenant: tenant, Via: &alternating{replicas: replicasOf(t, server)}})
		link := harness.Call[harness.Download](session, "export_register", nil).URL
		wantText(t, "the link", link, n.Host+"/scans/api/v1/downloads/")
		for range 4 { // the Ingress takes the replicas in turn, and only one has the file
			register, err := harness.Fetch(t.Context(), link)
			harness.Must(t, err)
			wantEqual(t, "the register", string(register), "Реестр организации "+tenant)
		}
	}

	n.WaitStatus("open", "the refusal of an open port", func(status v1alpha1.McpServerStatus) bool {
		return strings.Contains(fmt.Sprint(status.Upstreams), "answers on the pod's address")
	})
	n.Kubectl("patch", "mcpserver/open", "--type=json", "-p", `[{"op":"add","path":"/spec/upstreams/0/container/trustNetworkPolicy","value":true}]`)
	wantText(t, "the link", harness.Call[harness.Download](n.Server("open").Connect(asMain), "export_register", nil).URL, "/open/api/v1/downloads/")
}
