// Package manifest reads resources from files as kubectl and the API server would.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

const maxFileSize = 256 << 20

var extensions = []string{".yaml", ".yml", ".json"}

// File is the contents of one manifest.
type File struct {
	Name string
	Data []byte
}

// Paths are the files and folders that a user named.
type Paths struct {
	Names     []string
	Recursive bool
}

// List returns the files that the paths stand for, each once. What it could list comes with any error.
func (p Paths) List() ([]string, error) {
	var files []string
	var errs []error
	for _, name := range p.Names {
		found, err := p.expand(name)
		files, errs = append(files, found...), append(errs, err)
	}
	seen := make(map[string]bool, len(files))
	return slices.DeleteFunc(files, func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	}), errors.Join(errs...)
}

func (p Paths) expand(path string) ([]string, error) {
	if path == Stdin {
		return []string{path}, nil
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: %w; give -f a file, a folder, or - for standard input", path, fs.ErrNotExist)
	case err != nil:
		return nil, err
	case info.IsDir():
		return p.folder(path)
	}
	return []string{filepath.Clean(path)}, nil
}

func (p Paths) folder(path string) ([]string, error) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		name := filepath.Join(path, entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), "."): // editors' lock files, and the inner folders of a mounted ConfigMap
		case entry.IsDir() && p.Recursive:
			inner, err := p.folder(name)
			if err != nil {
				return nil, err
			}
			files = append(files, inner...)
		case !entry.IsDir() && slices.Contains(extensions, filepath.Ext(name)):
			files = append(files, name)
		}
	}
	return files, nil
}

// Read returns the contents of every file.
func (p Paths) Read(stdin io.Reader) ([]File, error) {
	names, err := p.List()
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("no .yaml, .yml or .json file is in %s; add -R to read the folders inside", strings.Join(p.Names, ", "))
	}
	files := make([]File, len(names))
	for i, name := range names {
		if files[i], err = ReadFile(name, stdin); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// ReadFile returns the contents of one file, or of stdin if the name is Stdin.
func ReadFile(name string, stdin io.Reader) (File, error) {
	if name == Stdin {
		return readAll("<stdin>", stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return File{}, err
	}
	defer func() { _ = file.Close() }()
	return readAll(name, file)
}

func readAll(name string, from io.Reader) (File, error) {
	data, err := io.ReadAll(io.LimitReader(from, maxFileSize+1))
	if len(data) > maxFileSize {
		return File{}, fmt.Errorf("%s is larger than %d MiB; split it into several files", name, maxFileSize>>20)
	}
	return File{name, data}, err
}
