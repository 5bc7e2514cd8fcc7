package harness

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"evamcp.dev/operator/hack/image"
)

// Prefix is where an Image's packages are. Its bin directory is the image's PATH.
const Prefix = "/usr/local"

// Image is a user's image, made of conda-forge packages. Building one needs micromamba.
type Image struct {
	// Name identifies the image: it is built and loaded once in a run.
	Name string
	// Packages are such as python=3.12 or nodejs=22. Every image also has a shell and coreutils.
	Packages []string
	// Files maps a path in the image to a file or directory of the repository.
	Files map[string]string
	// Omit holds patterns, relative to Prefix, of large files that the test does not need.
	Omit []string
	// Env holds NAME=value pairs.
	Env []string
}

// OCR has pdfinfo, and Tesseract with the languages that start with e or r: English and Russian among them.
var OCR = Image{Name: "ocr", Packages: []string{"tesseract=5", "poppler"}, Omit: []string{"share/tessdata/[^er]*.traineddata"}}

var images sync.Map

// Load builds the image, loads it into the cluster and returns its tag.
func (i Image) Load(t testing.TB) string {
	t.Helper()
	return loadOnce(t, i.Name, i.assemble)
}

// LoadProgram loads an image that runs a main package of the repository, and returns its tag.
func LoadProgram(t testing.TB, directory string) string {
	t.Helper()
	return loadOnce(t, filepath.Base(directory), func(tag, work string) (image.Image, error) {
		program := filepath.Join(work, filepath.Base(directory))
		if _, err := run("", "env", "CGO_ENABLED=0", "GOOS=linux", "go", "build", "-o", program, Path(directory)); err != nil {
			return image.Image{}, err
		}
		return image.OfProgram(tag, runtime.GOARCH, program)
	})
}

func loadOnce(t testing.TB, name string, assemble func(tag, work string) (image.Image, error)) string {
	t.Helper()
	Client(t)
	tag := "evamcp.local/e2e/" + name + ":1"
	once, _ := images.LoadOrStore(name, sync.OnceValue(func() error {
		work := t.TempDir()
		built, err := assemble(tag, work)
		if err != nil {
			return err
		}
		built.Uncompressed = true
		archive := filepath.Join(work, "image.tar")
		if err := built.Write(archive); err != nil {
			return err
		}
		return load(archive)
	}))
	Must(t, once.(func() error)())
	return tag
}

func load(archive string) error {
	_, err := run("", "sh", "-c", os.Getenv("LOAD_IMAGE")+` "$1"`, "sh", archive)
	return err
}

func (i Image) assemble(tag, work string) (image.Image, error) {
	root := filepath.Join(work, "root")
	if err := i.install(root); err != nil {
		return image.Image{}, err
	}
	for target, source := range i.Files {
		target = filepath.Join(root, target)
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return image.Image{}, err
		}
		if _, err := run("", "cp", "-RH", Path(source), target); err != nil {
			return image.Image{}, err
		}
	}
	config := v1.Config{Env: append([]string{"PATH=" + Prefix + "/bin", "LANG=C.UTF-8"}, i.Env...)}
	return image.Image{Tag: tag, Arch: runtime.GOARCH, Config: config, Root: os.DirFS(root)}, nil
}

// install adds the packages, and the C library that they expect of a Linux system.
func (i Image) install(root string) error {
	platform := map[string]string{"amd64": "linux-64", "arm64": "linux-aarch64"}[runtime.GOARCH]
	prefix := root + Prefix
	if _, err := run("", "micromamba", append([]string{
		"create", "--yes", "--quiet", "--no-pyc", "--channel", "conda-forge", "--platform", platform,
		"--prefix", prefix, "--relocate-prefix", Prefix, "sysroot_" + platform + "=2.28", "bash", "coreutils",
	}, i.Packages...)...); err != nil {
		return err
	}
	sysroots, _ := filepath.Glob(prefix + "/*-conda-linux-gnu/sysroot")
	if len(sysroots) != 1 {
		return fmt.Errorf("%s holds %d C libraries, not one", prefix, len(sysroots))
	}
	return errors.Join(
		os.Rename(sysroots[0]+"/lib64", root+"/lib64"),
		os.Symlink("lib64", root+"/lib"),
		os.Symlink(Prefix[1:]+"/bin", root+"/bin"),
		os.Symlink("local/bin", root+"/usr/bin"),
		os.Symlink("bash", prefix+"/bin/sh"),
		remove(prefix, "*-conda-linux-gnu", "conda-meta", "include", "lib/*.a", "share/doc", "share/locale", "share/man"),
		remove(prefix, i.Omit...),
	)
}

func remove(directory string, patterns ...string) (err error) {
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(filepath.Join(directory, pattern))
		for _, path := range paths {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}
