package image

import (
	"archive/tar"
	"bytes"
	"crypto/x509"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"evamcp.dev/operator/runtime/layout"
)

func writeRuntime(t *testing.T, tag string) (string, error) {
	t.Helper()
	program, archive := filepath.Join(t.TempDir(), "runtime"), filepath.Join(t.TempDir(), "runtime.tar")
	check(t, os.WriteFile(program, []byte("code"), 0o600))
	built, err := OfProgram(tag, "arm64", program)
	check(t, err)
	return archive, built.Write(archive)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestProgramImageRunsAsNonRootAndTrustsPublicAuthorities(t *testing.T) {
	archive, err := writeRuntime(t, "example.com/runtime:1")
	check(t, err)
	read, err := tarball.ImageFromPath(archive, nil)
	check(t, err)
	config, err := read.ConfigFile()
	check(t, err)
	if config.Config.User != User || config.Architecture != "arm64" || !slices.Equal(config.Config.Entrypoint, []string{layout.ImageProgram}) {
		t.Errorf("the configuration is %+v", config)
	}

	modes, contents := map[string]int64{}, map[string][]byte{}
	for files := tar.NewReader(mutate.Extract(read)); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		check(t, err)
		modes[header.Name] = header.Mode
		contents[header.Name], err = io.ReadAll(files)
		check(t, err)
	}
	if string(contents["runtime"]) != "code" || modes["runtime"] != 0o755 || modes[certificates] != 0o644 || modes["tmp"] != 0o1777 {
		t.Errorf("the files' modes are %v", modes)
	}
	if !x509.NewCertPool().AppendCertsFromPEM(contents[certificates]) {
		t.Error("the image holds no certificate")
	}
}

func TestSameProgramGivesSameBytes(t *testing.T) {
	var archives [2][]byte
	for i := range archives {
		archive, err := writeRuntime(t, "example.com/runtime:1")
		check(t, err)
		archives[i], err = os.ReadFile(archive)
		check(t, err)
	}
	if !bytes.Equal(archives[0], archives[1]) {
		t.Error("two builds differ")
	}
}

func TestTagWithoutRegistryIsRefused(t *testing.T) {
	if _, err := writeRuntime(t, "/runtime"); err == nil || !strings.Contains(err.Error(), "REGISTRY/NAME:TAG") {
		t.Errorf("got %v", err)
	}
}
