//go:build bench

package bench

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/filestore/filestoretest"
	"evamcp.dev/operator/runtime/link"
	"evamcp.dev/operator/test/servetest"
)

const transferManifest = `
apiVersion: evamcp.dev/v1alpha1
kind: McpServer
metadata: {name: files}
spec:
  auth: {mode: None}
  limits: {storage: 100Gi}
  files: {%s}
  httpBackends: [{name: bare, baseUrl: %q}]
  tools:
    - name: checksum
      description: Sends a file to the backend.
      timeout: 10m
      fileInputs: [document]
      http: {backend: bare, method: POST, path: /checksum, body: "${files.document}"}
    - name: export
      description: Saves the backend's file.
      timeout: 10m
      http: {backend: bare, path: /file, saveAs: {name: big.bin}}
`

// BenchmarkFiles moves 1 GiB each way, beside a bare net/http server on the same disk.
func BenchmarkFiles(b *testing.B) {
	const rounds, baseline = 3, "a bare net/http copy to and from disk"
	x := startTransfers(b, 1<<30, "", "")
	idle := residentMiB(b, x.server.PID())
	up := alternate(rounds, x.upload, func() float64 { return x.uploadBare("?sync") })
	exported := x.export()
	down := alternate(rounds, func() float64 { return x.download(exported) }, func() float64 { return x.download(x.bare + "/file") })
	for i, speeds := range [][]float64{up, down} {
		ratio := speeds[0] / speeds[1]
		record(row{[]string{"Upload", "Download"}[i] + " of 1 GiB", baseline,
			fmt.Sprintf("%.2f× (%.0f and %.0f MiB/s)", ratio, speeds[0], speeds[1]), "0.85×", ratio >= 0.85})
	}
	x.recordMemory("Memory growth over those transfers", idle)
	// This comes last, because the next fsync on the disk would wait for what it leaves unwritten.
	cached := x.uploadBare("")
	record(row{Path: "Upload of 1 GiB", Baseline: "the bare copy, left in the page cache with no fsync",
		Measured: fmt.Sprintf("%.2f× (%.0f and %.0f MiB/s)", up[0]/cached, up[0], cached)})
}

// BenchmarkFilesInS3 moves a file through the runtime to SeaweedFS, which shares the machine.
func BenchmarkFilesInS3(b *testing.B) {
	s3 := filestoretest.StartS3(b)
	x := startTransfers(b, 1<<30,
		fmt.Sprintf("s3: {endpoint: %q, bucket: %s, credentialsSecretName: s3}", s3.Endpoint, s3.Bucket(b).Bucket),
		fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {name: s3}, stringData: {AWS_ACCESS_KEY_ID: %q, AWS_SECRET_ACCESS_KEY: %q}}\n",
			s3.Access.AccessKeyID, s3.Access.SecretAccessKey))
	idle := residentMiB(b, x.server.PID())
	up, cpu := x.upload(), cpuTime(b, x.server.PID())
	x.uploadBare("?sync")
	record(row{Path: "Upload of 1 GiB to SeaweedFS", Measured: fmt.Sprintf("%.0f MiB/s, with %.1f s of the runtime's CPU", up, cpu.Seconds())})
	record(row{Path: "Download of 1 GiB from SeaweedFS", Measured: fmt.Sprintf("%.0f MiB/s", x.download(x.export()))})
	x.recordMemory("Memory growth over 1 GiB transfers in S3", idle)
}

// transfers moves one file to and from the runtime and the bare server, and checks it each time.
type transfers struct {
	*testing.B
	server   *servetest.Server
	chat     *apptest.Chat
	bare     string
	barePath string
	block    []byte
	size     int64
	sum      string
}

func startTransfers(b *testing.B, size int64, files, secrets string) *transfers {
	// The block's odd length shows a piece that is out of place.
	x := &transfers{B: b, size: size, block: make([]byte, 1<<20+17), barePath: filepath.Join(b.TempDir(), "file")}
	_, _ = rand.NewChaCha8([32]byte{}).Read(x.block)
	x.sum = checksumOf(x.contents())
	routes := http.NewServeMux()
	routes.HandleFunc("POST /checksum", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, checksumOf(r.Body)) })
	routes.HandleFunc("GET /file", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, x.barePath) })
	routes.HandleFunc("POST /file", func(w http.ResponseWriter, r *http.Request) {
		file, err := os.Create(x.barePath)
		if err == nil {
			if _, err = io.Copy(file, r.Body); err == nil && r.URL.Query().Has("sync") {
				err = file.Sync() // on the disk, as ours is
			}
			err = errors.Join(err, file.Close())
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
	bare := httptest.NewServer(routes)
	b.Cleanup(bare.Close)
	x.bare = bare.URL
	x.server = servetest.StartProgram(b, program(b, "cmd/evamcp"), fmt.Sprintf(transferManifest, files, bare.URL)+secrets)
	x.chat = apptest.Dial(b, apptest.Streamable(x.server.URL, http.Header{}), "", nil)
	return x
}

func (x *transfers) must(err error) {
	x.Helper()
	if err != nil {
		x.Fatal(err)
	}
}

func (x *transfers) contents() io.Reader {
	var blocks []io.Reader
	for left := x.size; left > 0; left -= int64(len(x.block)) {
		blocks = append(blocks, bytes.NewReader(x.block[:min(left, int64(len(x.block)))]))
	}
	return io.MultiReader(blocks...)
}

func checksumOf(contents io.Reader) string {
	sum := crc32.NewIEEE()
	size, err := io.CopyBuffer(sum, contents, make([]byte, 256<<10))
	return fmt.Sprintf("%d bytes, crc %x, %v", size, sum.Sum32(), err)
}

// speed makes one request, and returns its MiB/s and the checksum of the reply.
func (x *transfers) speed(method, url string, body io.Reader, length int64) (float64, string) {
	request, err := http.NewRequestWithContext(x.Context(), method, url, body)
	x.must(err)
	request.ContentLength = length
	request.Header.Set("Content-Type", "multipart/form-data; boundary="+transferBoundary)
	start := time.Now()
	response, err := http.DefaultClient.Do(request)
	x.must(err)
	defer response.Body.Close()
	sum := checksumOf(response.Body)
	if response.StatusCode != http.StatusOK {
		x.Fatalf("%s: %s", method, response.Status)
	}
	return float64(x.size>>20) / time.Since(start).Seconds(), sum
}

const transferBoundary = "5f0c1d2e3a4b59687f0c1d2e3a4b5968"

func (x *transfers) upload() float64 {
	x.removeUploads()
	var upload link.Upload
	x.must(json.Unmarshal([]byte(x.chat.Call("create_upload", `{"fileName":"big.bin"}`)), &upload))
	head := "--" + transferBoundary + "\r\nContent-Disposition: form-data; name=file; filename=big.bin\r\n\r\n"
	tail := "\r\n--" + transferBoundary + "--\r\n"
	speed, _ := x.speed(upload.Method, upload.URL, io.MultiReader(strings.NewReader(head), x.contents(), strings.NewReader(tail)), int64(len(head+tail))+x.size)
	x.wantIntact(x.chat.Call("checksum", fmt.Sprintf(`{"document":%q}`, upload.FileID)))
	return speed
}

func (x *transfers) uploadBare(query string) float64 {
	x.removeUploads()
	speed, _ := x.speed(http.MethodPost, x.bare+"/file"+query, x.contents(), x.size)
	return speed
}

func (x *transfers) export() string {
	var download link.Download
	x.must(json.Unmarshal([]byte(x.chat.Call("export", `{}`)), &download))
	return download.URL
}

func (x *transfers) download(url string) float64 {
	speed, sum := x.speed(http.MethodGet, url, nil, 0)
	x.wantIntact(sum)
	return speed
}

func (x *transfers) wantIntact(sum string) {
	if sum != x.sum {
		x.Fatalf("sent %s, and got %s", x.sum, sum)
	}
}

// removeUploads lets each upload start alike. Within seconds, a virtual machine may hand free pages
// back to its host, and then fills them several times more slowly; the wait makes that hit both sides.
func (x *transfers) removeUploads() {
	defer time.Sleep(4 * time.Second)
	x.must(os.RemoveAll(x.barePath))
	x.must(filepath.Walk(x.server.DataDir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Size() == x.size {
			err = os.Remove(path)
		}
		return err
	}))
}

func (x *transfers) recordMemory(path string, idle float64) {
	growth := peakMiB(x.B, x.server.PID()) - idle
	record(row{Path: path, Measured: fmt.Sprintf("%.1f MiB", growth), Target: "32 MiB", Met: growth < 32})
}
