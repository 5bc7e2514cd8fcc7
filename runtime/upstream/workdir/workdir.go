// Package workdir moves files between the store and the working directory of a server that works on local paths.
package workdir

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"
	"sync"

	"evamcp.dev/operator/runtime/filestore"
	"evamcp.dev/operator/runtime/link"
	"evamcp.dev/operator/runtime/sandbox"
	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/upstream/rewrite"
	"evamcp.dev/operator/runtime/wire"
)

// Dir is the working directory of one process. It is safe for concurrent use.
type Dir struct {
	dir   *sandbox.Dir
	links *link.Service
	turn  chan struct{}

	mu sync.Mutex
	// known are the files that the caller has already, by path.
	known map[string]version
}

type version struct{ size, modified int64 }

// New takes the files that are in dir now as known.
func New(dir *sandbox.Dir, links *link.Service) *Dir {
	d := &Dir{dir: dir, links: links, turn: make(chan struct{}, 1), known: map[string]version{}}
	files, _ := dir.Files(".") // Collect reports a directory that cannot be read
	for _, file := range files {
		d.learn(file)
	}
	return d
}

func versionOf(file sandbox.File) version { return version{file.Size(), file.ModTime().UnixNano()} }

func (d *Dir) learn(file sandbox.File) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.known[file.Path] = versionOf(file)
}

func (d *Dir) knows(file sandbox.File) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.known[file.Path] == versionOf(file)
}

// Take waits until no other call has the directory, so that none hands out a file which another is still writing.
func (d *Dir) Take(ctx context.Context) (giveBack func(), err error) {
	select {
	case d.turn <- struct{}{}:
		return func() { <-d.turn }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Inputs are the copies made for one call.
type Inputs struct {
	dir    *Dir
	caller *source.Caller
	copies []string
}

// Inputs returns an empty set of copies.
func (d *Dir) Inputs(caller *source.Caller) *Inputs { return &Inputs{dir: d, caller: caller} }

// Provide replaces the file ids in the named arguments by the paths of copies.
func (in *Inputs) Provide(ctx context.Context, arguments wire.Object, names []string) (wire.Object, error) {
	for _, name := range names {
		value := arguments.Get(name)
		if value == nil || string(value) == "null" {
			continue
		}
		paths, err := in.provide(ctx, value)
		if err != nil {
			return nil, fmt.Errorf("argument %q: %w", name, err)
		}
		arguments = arguments.With(name, paths)
	}
	return arguments, nil
}

func (in *Inputs) provide(ctx context.Context, value []byte) ([]byte, error) {
	ids, err := wire.ParseArray(value)
	if err != nil {
		return in.copy(ctx, value)
	}
	for i, id := range ids {
		if ids[i], err = in.copy(ctx, id); err != nil {
			return nil, err
		}
	}
	return wire.AppendArray(nil, ids), nil
}

func (in *Inputs) copy(ctx context.Context, quotedID []byte) (quotedPath []byte, err error) {
	id, _ := wire.Text(quotedID)
	store := in.dir.links.Store
	file, err := store.Find(ctx, in.caller.Binding, id)
	if err != nil {
		return nil, err
	}
	// A folder for each copy, so that it keeps its own name.
	folder := "input-" + strings.ToLower(rand.Text()[:8])
	root, err := in.dir.dir.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	name := path.Join(folder, file.Name)
	in.copies = append(in.copies, name)
	if _, err := store.CopyTo(ctx, file, root); err != nil {
		return nil, err
	}
	if info, err := root.Lstat(file.Name); err == nil {
		in.dir.learn(sandbox.File{Path: name, FileInfo: info})
	}
	return wire.AppendText(nil, in.dir.dir.Path(name)), nil
}

// Remove deletes the copies.
func (in *Inputs) Remove() {
	for _, name := range in.copies {
		_ = in.dir.dir.Delete(path.Dir(name)) // what stays goes with the process
		in.dir.mu.Lock()
		delete(in.dir.known, name)
		in.dir.mu.Unlock()
	}
}

// outputs is what is added to a result.
type outputs struct {
	// DownloadURL is set when there is just one file.
	DownloadURL string          `json:"downloadUrl,omitempty"`
	Files       []link.Download `json:"files,omitempty"`
	FilesError  string          `json:"filesError,omitempty"`
}

// Collect stores the files that are new or have changed, and returns result with links to them.
func (d *Dir) Collect(ctx context.Context, caller *source.Caller, result wire.Object) (wire.Object, error) {
	var found outputs
	var err error
	if found.Files, err = d.saveNew(ctx, caller); err != nil {
		// The tool has done its work, so its own result must not be lost.
		found.FilesError = caller.Primary.Mask("not every file that the tool left could be stored: " + err.Error())
	} else if len(found.Files) == 0 {
		return result, nil
	}
	if len(found.Files) == 1 {
		found.DownloadURL = found.Files[0].URL
	}
	encoded, err := json.Marshal(found)
	if err != nil {
		return nil, err
	}
	blocks, _ := wire.ParseArray(result.Get("content"))
	result = result.With("content", wire.AppendArray(nil, append(blocks, rewrite.TextBlock(string(encoded)))))
	structured := result.Object("structuredContent")
	if structured == nil {
		structured = textOf(blocks) // a client that prefers structuredContent must not lose the tool's own words
	}
	added, _ := wire.ParseObject(encoded)
	for _, member := range added {
		key := string(member.Key)
		for structured.Get(key) != nil {
			key = "stored" + strings.ToUpper(key[:1]) + key[1:] // the tool's own member stays
		}
		structured = structured.With(key, member.Value)
	}
	return result.With("structuredContent", structured.AppendTo(nil)), nil
}

func textOf(blocks [][]byte) wire.Object {
	var texts []string
	for _, raw := range blocks {
		if block, _ := wire.ParseObject(raw); block.Text("type") == "text" {
			texts = append(texts, block.Text("text"))
		}
	}
	return wire.Object{}.With("output", wire.AppendText(nil, strings.Join(texts, "\n")))
}

func (d *Dir) saveNew(ctx context.Context, caller *source.Caller) (downloads []link.Download, failed error) {
	files, failed := d.dir.Files(".")
	for _, file := range files {
		if file.Size() == 0 || strings.Contains("/"+file.Path, "/.") || strings.Contains(file.Path, "__pycache__/") || d.knows(file) {
			continue
		}
		download, err := d.save(ctx, caller, file)
		if err != nil {
			failed = errors.Join(failed, fmt.Errorf("%q: %w", file.Path, err))
			continue
		}
		d.learn(file)
		downloads = append(downloads, download)
	}
	return downloads, failed
}

func (d *Dir) save(ctx context.Context, caller *source.Caller, file sandbox.File) (link.Download, error) {
	contents, err := d.dir.Open(file.Path)
	if err != nil {
		return link.Download{}, err
	}
	defer func() { _ = contents.Close() }()
	return d.links.Save(ctx, caller.Primary, caller.LinkBase, filestore.Draft{Name: file.Name(), Size: file.Size()}, contents)
}
